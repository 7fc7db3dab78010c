// Brings the page to life.

function playStrip(strip) {
  const frames = [...strip.querySelectorAll(".frames figure")];
  const slider = strip.querySelector("input");
  const show = (chosen) => {
    slider.value = chosen;
    strip.querySelector(".player img").src = frames[chosen].querySelector("img").src;
    frames.forEach((frame, index) => frame.classList.toggle("current", index === chosen));
  };
  slider.addEventListener("input", () => show(Number(slider.value)));
  frames.forEach((frame, index) => frame.addEventListener("pointerenter", () => show(index)));
  show(frames.length >> 1);
}

document.querySelectorAll(".strip").forEach(playStrip);
offerSaving();

const data = await unpackPoints();
const thumbnails = await unpackThumbnails(data.ids.length);
byId("explorer").hidden = false;
const explorer = new Explorer(data, thumbnails);
for (const button of document.querySelectorAll("button[data-feature]")) {
  button.addEventListener("click", () => explorer.colourByFeature(button.dataset.feature));
}
byId("status").hidden = true;
