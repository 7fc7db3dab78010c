// Ties the scatter plot to its controls and to the pointer.

const FACTORS_IN_TOOLTIP = 5;
const SMALLEST_ZOOM = 8;

// Fills a menu from [heading, variables] pairs, and returns access to its choice.
function variableMenu(select, groups, first) {
  const listed = [];
  for (const [label, variables] of groups.filter(([, members]) => members.length)) {
    const options = variables.map((variable) => new Option(variable?.name ?? "none", listed.push(variable) - 1));
    select.append(Object.assign(element("optgroup", "", ...options), { label }));
  }
  const menu = {
    get: () => listed[select.value],
    set: (variable) => (select.value = listed.indexOf(variable)),
  };
  menu.set(first);
  return menu;
}

function showLegend({ ramp, ends, swatches }, hasOutliers) {
  const entry = (colour, name, symbol = "●") => {
    const swatch = element("span", "swatch", symbol);
    swatch.style.color = colour;
    return element("div", "", swatch, name);
  };
  const parts = swatches.map(([colour, name]) => entry(colour, name));
  if (ramp) {
    const bar = element("div", "ramp");
    bar.style.background = `linear-gradient(to right, ${ramp.join()})`;
    parts.unshift(bar, element("div", "ends", ...ends.map((end) => element("span", "", end))));
  }
  if (swatches.filter(([colour]) => colour === DISTINCT[0]).length > 1) {
    parts.unshift(element("p", "note", `Colours repeat after ${DISTINCT.length}.`));
  }
  if (hasOutliers) parts.push(entry(OUTLIER, "outlier", "✕"));
  byId("legend").replaceChildren(...parts);
}

class Explorer {
  constructor(data, thumbnails) {
    this.data = data;
    this.scatter = new Scatter(byId("plot"), data.outliers, thumbnails);
    this.everyPoint = new Uint32Array(data.ids.length).map((_, point) => point);
    this.zoom = null;
    this.buildControls(thumbnails);
    this.followPointer(byId("plot"));
    this.draw();
    window.addEventListener("resize", () => this.draw());
  }

  buildControls(thumbnails) {
    const { factors, aside, features, time, row, pieces } = this.data;
    const levels = Array.from({ length: pieces.reduce((a, b) => Math.max(a, b)) + 1 }, (_, piece) => `${piece}`);
    this.piece = levels.length > 1 ? { name: "piece", levels, values: pieces } : null;
    const numbers = aside.filter((column) => !column.levels);
    const groups = (columns, others) => [
      ["Factors", factors], ["Time", time ? [time] : []], ["Kept aside", columns], ["Features", features], ["Other", others],
    ];
    const second = factors[1] ?? numbers[0] ?? features[0] ?? row;
    const [across, up] = time && factors.length === 1 ? [time, factors[0]] : [factors[0], second];
    this.x = variableMenu(byId("x"), groups(numbers, [row]), across);
    this.y = variableMenu(byId("y"), groups(numbers, [row]), up);
    const others = this.piece ? [this.piece, row, null] : [row, null];
    const first = factors.find((factor) => factor.levels) ?? this.piece ?? aside[0] ?? factors[2] ?? (across === time ? null : time) ?? features[0] ?? null;
    this.colour = variableMenu(byId("colour"), groups(aside, others), first);
    byId("piece").append(new Option("all, overlaid", -1), ...levels.map((name) => new Option(name)));
    byId("piece").parentElement.hidden = !this.piece;
    byId("mosaic").parentElement.hidden = !thumbnails;
    // Images would hide the colours.
    byId("mosaic").checked = Boolean(thumbnails) && !first;

    for (const id of ["x", "y", "piece"]) byId(id).addEventListener("change", () => this.zoomTo(null));
    for (const id of ["colour", "mosaic"]) byId(id).addEventListener("change", () => this.draw());
    byId("find").addEventListener("input", () => this.find(byId("find").value));
    const name = () => `${this.y.get().name} by ${this.x.get().name}`;
    byId("save").append(saveButtons(name, () => scatterSheet(this.scatter, this.colour.get()?.name)));
  }

  followPointer(canvas) {
    const selection = byId("selection");
    const at = (event) => [event.offsetX, event.offsetY];
    let anchor = null;
    const release = () => ([anchor, selection.hidden] = [null, true]);
    canvas.addEventListener("pointerdown", (event) => {
      this.describe(this.scatter.nearest(...at(event)));
      if (event.button !== 0 || event.pointerType === "touch") return;
      anchor = at(event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const [a, b] = at(event);
      this.describe(anchor ? -1 : this.scatter.nearest(a, b));
      if (!anchor) return;
      selection.hidden = false;
      Object.assign(selection.style, {
        left: `${Math.min(a, anchor[0])}px`,
        top: `${Math.min(b, anchor[1])}px`,
        width: `${Math.abs(a - anchor[0])}px`,
        height: `${Math.abs(b - anchor[1])}px`,
      });
    });
    canvas.addEventListener("pointerup", (event) => {
      const corner = at(event);
      if (anchor?.every((start, axis) => Math.abs(corner[axis] - start) > SMALLEST_ZOOM)) {
        this.zoomTo(this.scatter.rangesBetween(anchor, corner));
      }
      release();
    });
    canvas.addEventListener("pointercancel", release);
    canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.describe(-1));
    canvas.addEventListener("dblclick", () => this.zoomTo(null));
  }

  draw() {
    const { pieces, outliers } = this.data;
    const piece = Number(byId("piece").value);
    const points = piece < 0 ? this.everyPoint : this.everyPoint.filter((point) => pieces[point] === piece);
    const inliers = points.filter((point) => !outliers[point]);
    const colours = colourScale(this.colour.get(), inliers);
    const mosaic = byId("mosaic").checked;
    this.scatter.draw({ x: this.x.get(), y: this.y.get(), points, colours, zoom: this.zoom, mosaic });
    showLegend(colours, inliers.length < points.length);
    this.describe(-1);
  }

  zoomTo(ranges) {
    // Any closer, and the ticks would be lost in rounding.
    if (ranges?.some(([low, high]) => high - low < 1e-10 * Math.abs(high))) return;
    this.zoom = ranges;
    this.draw();
  }

  describe(point) {
    const factors = this.data.factors.slice(0, FACTORS_IN_TOOLTIP);
    const variables = new Set([...factors, this.data.time, this.x.get(), this.y.get(), this.colour.get(), this.piece]);
    showTooltip(this.data, this.scatter, point, [...variables].filter(Boolean));
  }

  find(query) {
    const { ids } = this.data;
    const matches = query ? this.scatter.visible.filter((point) => ids[point].includes(query)) : [];
    this.describe(matches.find((point) => ids[point] === query) ?? matches[0] ?? -1);
    const count = `${matches.length.toLocaleString("en")} ${matches.length === 1 ? "match" : "matches"}`;
    byId("found").textContent = query && `${count} in view.`;
  }

  colourByFeature(index) {
    this.colour.set(this.data.features[index]);
    this.draw();
    byId("embedding").scrollIntoView();
  }
}
