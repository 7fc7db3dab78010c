// The card that names a sample.

const TOOLTIP_SIDE = 144;

// Strings among the children become text nodes, never markup.
function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children);
  return node;
}

// The point with a thumbnail that is closest in all factors, within the same piece; or -1.
function nearestPictured(data, thumbnails, point) {
  if (point < thumbnails.count) return point;
  // An outlier does not look like its neighbours.
  if (data.outliers[point]) return -1;
  let [best, least] = [-1, Infinity];
  for (let other = 0; other < thumbnails.count; other++) {
    if (data.pieces[other] !== data.pieces[point] || data.outliers[other]) continue;
    let squared = 0;
    for (const { values, periodic, levels } of data.factors) {
      const gap = Math.abs(values[other] - values[point]);
      squared += (periodic ? Math.min(gap, 2 * Math.PI - gap) : levels ? 1e3 * gap : gap) ** 2;
    }
    if (squared < least) [best, least] = [other, squared];
  }
  return best;
}

function thumbnailOf(data, thumbnails, point) {
  const pictured = nearestPictured(data, thumbnails, point);
  if (pictured < 0) return [element("p", "note", "The page holds no image of this sample.")];
  const canvas = element("canvas", "");
  [canvas.width, canvas.height] = thumbnails.fit(TOOLTIP_SIDE);
  thumbnails.draw(canvas.getContext("2d"), pictured, 0, 0, canvas.width, canvas.height);
  if (pictured === point) return [canvas];
  return [canvas, element("p", "note", `Image of a nearby sample, ${data.ids[pictured]}`)];
}

function showTooltip(data, scatter, point, variables) {
  const [tooltip, marker, stage] = ["tooltip", "marker", "stage"].map(byId);
  tooltip.hidden = marker.hidden = point < 0;
  if (point < 0) return;
  tooltip.replaceChildren(
    element("b", "", data.ids[point]),
    ...(data.outliers[point] ? [element("p", "note", "An outlier: its factors mean little.")] : []),
    ...(scatter.thumbnails ? thumbnailOf(data, scatter.thumbnails, point) : []),
    ...variables.map((variable) =>
      element("div", "value", element("span", "", variable.name), element("span", "", formatValue(variable, point))),
    ),
  );
  const [a, b] = [scatter.across[point], scatter.down[point]];
  Object.assign(marker.style, { left: `${a}px`, top: `${b}px` });
  const beside = (at, size, room) => `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
  tooltip.style.left = beside(a, tooltip.offsetWidth, stage.clientWidth);
  tooltip.style.top = beside(b, tooltip.offsetHeight, stage.clientHeight);
}
