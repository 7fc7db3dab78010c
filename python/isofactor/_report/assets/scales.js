// From a variable's values to ticks, colours and text.

const VIRIDIS = ["#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725"];
const CYCLIC = ["#c2412d", "#d9a520", "#4c9f50", "#2a9bb5", "#3d55b8", "#a347a8", "#c2412d"];
const DISTINCT = [
  "#1f77b4", "#ff7f0e", "#2ca02c", "#9467bd", "#8c564b", "#e377c2", "#17becf", "#bcbd22", "#393b79", "#d62728",
  "#aec7e8", "#ffbb78", "#98df8a", "#c5b0d5", "#c49c94", "#f7b6d2", "#9edae5", "#637939", "#ff9896", "#555555",
];
const PLAIN = "#2166ac";
const MISSING = "#c9ced4";
const OUTLIER = "#000000";

const toRgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

function formatNumber(value, digits = 6) {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

function formatValue(variable, point) {
  const value = variable.values[point];
  if (variable.levels) return variable.levels[value] ?? "missing";
  if (Number.isNaN(value)) return "missing";
  if (variable.isDate) return formatDate(value);
  if (variable.isFactor) return value.toFixed(2);
  return formatNumber(value, variable.values instanceof Float64Array ? 12 : 6);
}

function extent(variable, points) {
  if (variable.periodic) return [-Math.PI, Math.PI];
  if (variable.levels) return [-0.4, variable.levels.length - 0.6];
  let [low, high] = [Infinity, -Infinity];
  for (const point of points) {
    const value = variable.values[point];
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low <= high ? [low, high] : [0, 0];
}

function axisTitle(variable, range) {
  const shared = variable.isDate && sharedDate(range);
  return variable.name + (variable.periodic ? " (radians)" : shared ? `, ${shared}` : "");
}

function ticks(variable, [low, high]) {
  if (variable.isDate) return dateTicks([low, high]);
  if (variable.levels) return variable.levels.map((text, at) => [at, text]).filter(([at]) => at >= low && at <= high);
  if (variable.periodic && high - low > Math.PI) {
    return ["-π", "-π/2", "0", "π/2", "π"]
      .map((text, index) => [((index - 2) * Math.PI) / 2, text])
      .filter(([value]) => value >= low && value <= high);
  }
  const rough = (high - low) / 9;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((times) => unit * times >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    return [value, formatNumber(value, 12)];
  });
}

function blend(stops, along) {
  const place = along * (stops.length - 1);
  const index = Math.min(Math.floor(place), stops.length - 2);
  const [from, to] = [toRgb(stops[index]), toRgb(stops[index + 1])];
  return from.map((channel, c) => channel + (place - index) * (to[c] - channel));
}

// `rgb(point)`, with what a legend needs: `swatches`, and for numbers a `ramp` and its `ends`.
function colourScale(variable, points) {
  const [plain, missing] = [toRgb(PLAIN), toRgb(MISSING)];
  if (!variable) return { rgb: () => plain, swatches: [] };
  const { values, levels } = variable;
  const isMissing = (point) => (levels ? values[point] < 0 : Number.isNaN(values[point]));
  const swatches = points.some(isMissing) ? [[MISSING, "missing"]] : [];
  if (levels) {
    const colours = levels.map((_, level) => DISTINCT[level % DISTINCT.length]);
    const table = colours.map(toRgb);
    swatches.unshift(...levels.map((name, level) => [colours[level], name]));
    return { rgb: (point) => table[values[point]] ?? missing, swatches };
  }
  const ramp = variable.periodic ? CYCLIC : VIRIDIS;
  const table = Array.from({ length: 256 }, (_, index) => blend(ramp, index / 255));
  const [low, high] = extent(variable, points);
  const gain = 255 / (high - low || 1);
  const shade = (value) => Math.max(0, Math.min(255, Math.round((value - low) * gain)));
  const digits = high - low > 0.1 * Math.abs(high) ? 4 : 9;
  const written = (end) => (variable.isDate ? formatDate(end) : formatNumber(end, digits));
  const ends = variable.periodic ? ["-π", "π"] : [low, high].map(written);
  return { rgb: (point) => table[shade(values[point])] ?? missing, swatches, ramp, ends };
}
