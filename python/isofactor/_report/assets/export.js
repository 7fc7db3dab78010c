// Saves a plot as SVG or PNG. Each kind is first made into an SVG that needs no style sheet.

const SVG = "http://www.w3.org/2000/svg";
const FONT = "Helvetica, Arial, sans-serif";
const INK = "#1d2630";
const PNG_WIDTH = 2400;
const STYLES = [
  "fill", "stroke", "stroke-width", "stroke-opacity", "stroke-linecap", "stroke-linejoin", "font-size", "text-anchor",
];

// XML has no place for control characters, which a user's names may hold.
const printable = (text) => text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " ");

function shape(name, attributes, ...children) {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function label(text, x, y, anchor = "start", more = {}) {
  return shape("text", { x, y, "text-anchor": anchor, ...more }, printable(text));
}

function picture(url, x, y, width, height) {
  const image = shape("image", { x, y, width, height });
  // Drawing programs still want the older attribute.
  image.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", url);
  return image;
}

function sheet(width, height, ...marks) {
  const box = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": 13, fill: INK };
  return shape("svg", box, shape("rect", { width, height, fill: "#fff" }), ...marks);
}

function widthOf(text, size = 13) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = `${size}px ${FONT}`;
  return Math.ceil(context.measureText(text).width);
}

function captionOf(figure) {
  const [name, ...rest] = [...figure.querySelectorAll("figcaption > b, figcaption > span:not(.save)")];
  return `${name.textContent}: ${rest.map((part) => part.textContent).join(" ")}`;
}

function chartSheet(figure) {
  const chart = figure.querySelector(".chart");
  const marks = [...chart.children].map((mark) => {
    const [copy, style] = [mark.cloneNode(), getComputedStyle(mark)];
    copy.removeAttribute("class");
    copy.append(printable(mark.firstChild?.textContent ?? ""));
    for (const name of STYLES) copy.setAttribute(name, style.getPropertyValue(name));
    return copy;
  });
  const [{ width, height }, caption] = [chart.viewBox.baseVal, captionOf(figure)];
  return sheet(
    Math.max(width / 10, widthOf(caption, 14)) + 16,
    height / 10 + 30,
    label(caption, 8, 18, "start", { "font-size": 14 }),
    shape("g", { transform: "translate(4 26) scale(0.1)" }, ...marks),
  );
}

function heatmapSheet(figure) {
  const image = figure.querySelector("img");
  const { naturalWidth: across, naturalHeight: down } = image;
  const context = Object.assign(document.createElement("canvas"), { width: across, height: down }).getContext("2d");
  context.drawImage(image, 0, 0);
  const pixels = context.getImageData(0, 0, across, down).data;
  const names = [...figure.querySelectorAll(".names span")].map((name) => name.textContent);
  const [left, width, height] = [14 + Math.max(...names.map((name) => widthOf(name))), 300, 16];
  const cells = Array.from({ length: across * down }, (_, cell) =>
    shape("rect", {
      x: left + ((cell % across) * width) / across,
      y: 8 + Math.floor(cell / across) * height,
      width: width / across,
      height,
      fill: `rgb(${pixels.slice(4 * cell, 4 * cell + 3).join()})`,
    }),
  );
  const base = 24 + down * height;
  const ends = [...figure.querySelector(".ends").childNodes].map((end, at) =>
    label(end.textContent, left + (at * width) / 2, base, ["start", "middle", "end"][at]),
  );
  return sheet(
    left + width + 8,
    base + 8,
    shape("g", { "shape-rendering": "crispEdges" }, ...cells),
    ...names.map((name, row) => label(name, left - 6, 20 + row * height, "end")),
    ...ends,
  );
}

function stripSheet(strip) {
  const frames = [...strip.querySelectorAll(".frames figure")];
  const { naturalWidth, naturalHeight } = frames[0].querySelector("img");
  const gain = 120 / Math.max(naturalWidth, naturalHeight);
  const [width, height] = [naturalWidth * gain, naturalHeight * gain];
  const pitch = Math.max(width, 40) + 4;
  const marks = frames.flatMap((frame, at) => [
    ...[...frame.querySelectorAll("img")].map((image, row) =>
      picture(image.src, 4 + at * pitch, 4 + row * (height + 4), width, height),
    ),
    label(frame.textContent, 4 + at * pitch + width / 2, 2 * height + 24, "middle"),
  ]);
  const whole = 4 + frames.length * pitch;
  return sheet(whole, 2 * height + 50, ...marks, label(factorOf(strip), whole / 2, 2 * height + 42, "middle"));
}

function legendMarks(name, { ramp, ends, swatches }, hasOutliers, left, room) {
  const entries = [...swatches, ...(hasOutliers ? [[OUTLIER, "outlier"]] : [])];
  const marks = name ? [label(name, left, 22, "start", { "font-weight": "bold" })] : [];
  let top = 32;
  if (ramp) {
    const stops = ramp.map((colour, at) => shape("stop", { offset: at / (ramp.length - 1), "stop-color": colour }));
    marks.push(
      shape("defs", {}, shape("linearGradient", { id: "ramp", x1: 0, y1: 1, x2: 0, y2: 0 }, ...stops)),
      shape("rect", { x: left, y: top, width: 14, height: 160, fill: "url(#ramp)" }),
      label(ends[1], left + 20, top + 10),
      label(ends[0], left + 20, top + 160),
    );
    top += 172;
  }
  const listed = entries.slice(0, Math.floor((room - top) / 18));
  listed.forEach(([colour, text], row) => {
    const y = top + 8 + 18 * row;
    const key = colour === OUTLIER
      ? shape("path", { d: `M${left + 2} ${y - 4}l8 8m0-8l-8 8`, stroke: colour })
      : shape("circle", { cx: left + 6, cy: y, r: 5, fill: colour });
    marks.push(key, label(text, left + 20, y + 4.5));
  });
  const texts = [name, ...(ends ?? []), ...listed.map(([, text]) => text)].filter(Boolean);
  return { marks, width: texts.length ? 32 + Math.max(...texts.map((text) => 1.1 * widthOf(text))) : 0 };
}

// What the scatter plot shows now, as shapes: its axes, zoom, piece, colours and images.
function scatterSheet(scatter, colourName) {
  const { x, y, colours, mosaic } = scatter.shown;
  const { across, down, outliers, visible, thumbnails } = scatter;
  const { left, right, top, bottom } = scatter.box;
  const tenth = (value) => Math.round(10 * value) / 10;
  const [columns, rows] = [ticks(x, scatter.ranges[0]), ticks(y, scatter.ranges[1])];
  const grid = [
    ...columns.map(([value]) => `M${tenth(scatter.toAcross(value))} ${top}V${bottom}`),
    ...rows.map(([value]) => `M${left} ${tenth(scatter.toDown(value))}H${right}`),
  ];
  const dots = shape("g", { "fill-opacity": 0.85 });
  const [r, crosses] = [tenth(scatter.dotRadius), []];
  for (const point of visible) {
    const [cx, cy] = [tenth(across[point]), tenth(down[point])];
    if (outliers[point]) crosses.push(`M${tenth(cx - 4)} ${tenth(cy - 4)}l8 8m0-8l-8 8`);
    else dots.append(shape("circle", { cx, cy, r, fill: `rgb(${colours.rgb(point).map(Math.round).join()})` }));
  }
  const images = (mosaic ? scatter.mosaicPoints() : []).map((point) => {
    const [width, height] = thumbnails.fit(MOSAIC_SIDE);
    const canvas = Object.assign(document.createElement("canvas"), { width: 2 * width, height: 2 * height });
    thumbnails.draw(canvas.getContext("2d"), point, 0, 0, canvas.width, canvas.height);
    return picture(canvas.toDataURL(), across[point] - width / 2, down[point] - height / 2, width, height);
  });
  const legend = legendMarks(colourName, colours, crosses.length > 0, right + 24, bottom + 40);
  return sheet(
    Math.ceil(right + 24 + legend.width),
    bottom + 48,
    shape("path", { d: grid.join(""), stroke: "#e9edf1" }),
    shape("rect", { x: left, y: top, width: right - left, height: bottom - top, fill: "none", stroke: "#8b96a2" }),
    ...columns.map(([value, text]) => label(text, tenth(scatter.toAcross(value)), bottom + 18, "middle")),
    ...rows.map(([value, text]) => label(text, left - 7, tenth(scatter.toDown(value)) + 4, "end")),
    label(axisTitle(x, scatter.ranges[0]), (left + right) / 2, bottom + 40, "middle"),
    label(axisTitle(y, scatter.ranges[1]), -(top + bottom) / 2, 15, "middle", { transform: "rotate(-90)" }),
    dots,
    shape("path", { d: crosses.join(""), stroke: OUTLIER, "stroke-width": 1.4 }),
    ...images,
    ...legend.marks,
  );
}

async function asPng(text, svg) {
  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
  await image.decode();
  const { width, height } = svg.viewBox.baseVal;
  const gain = Math.max(3, Math.min(6, PNG_WIDTH / width));
  const canvas = Object.assign(document.createElement("canvas"), { width: gain * width, height: gain * height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function save(svg, name, format) {
  const text = new XMLSerializer().serializeToString(svg);
  const file = format === "svg" ? new Blob([text], { type: "image/svg+xml" }) : await asPng(text, svg);
  const stem = name.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file) });
  link.download = `${stem || "plot"}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// `nameOf` and `draw` are called at the click, when the plot may have changed.
function saveButtons(nameOf, draw) {
  const buttons = ["svg", "png"].map((format) => {
    const button = element("button", "", format.toUpperCase());
    button.title = `Save this plot as ${format.toUpperCase()}`;
    button.addEventListener("click", () => save(draw(), nameOf(), format));
    return button;
  });
  return element("span", "save", ...buttons);
}

const factorOf = (part) => part.closest("article").querySelector("h3").firstChild.textContent.trim();

function offerSaving() {
  for (const figure of document.querySelectorAll("figure:has(> .chart)")) {
    const name = () => `${figure.querySelector("b").textContent} by ${figure.querySelector(".across").textContent}`;
    figure.querySelector("figcaption").append(saveButtons(name, () => chartSheet(figure)));
  }
  for (const figure of document.querySelectorAll(".heatmap")) {
    const name = () => `features by ${factorOf(figure)}`;
    figure.querySelector("figcaption").append(saveButtons(name, () => heatmapSheet(figure)));
  }
  for (const strip of document.querySelectorAll(".strip")) {
    const name = () => `images by ${factorOf(strip)}`;
    strip.querySelector(".player").append(saveButtons(name, () => stripSheet(strip)));
  }
}
