// A scatter plot on a canvas. Positions are in CSS pixels.

const MOSAIC_SIDE = 64;
const HOVER_REACH = 24;

function padded(variable, [low, high]) {
  const margin = 0.05 * (high - low) || (variable.isDate ? DAY : 0.5 * Math.abs(high)) || 0.5;
  return [low - margin, high + margin];
}

// Each class is spread over a stripe, so that its dots can be told apart.
const spread = ({ values, levels }, point, step) => values[point] + (levels ? 0.6 * ((point * step) % 1) - 0.3 : 0);

class Scatter {
  constructor(canvas, outliers, thumbnails) {
    Object.assign(this, { canvas, outliers, thumbnails });
    this.context = canvas.getContext("2d", { willReadFrequently: true });
    this.across = new Float32Array(outliers.length);
    this.down = new Float32Array(outliers.length);
  }

  draw({ x, y, points, colours, zoom, mosaic }) {
    const { canvas, context } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    if (!width) return;
    this.shown = { x, y, colours, mosaic };
    this.ratio = window.devicePixelRatio;
    canvas.width = Math.round(width * this.ratio);
    canvas.height = Math.round(height * this.ratio);
    context.scale(this.ratio, this.ratio);
    context.font = `13px ${getComputedStyle(canvas).fontFamily}`;
    context.fillStyle = "#fff";
    context.fillRect(0, 0, width, height);

    this.ranges = zoom ?? [x, y].map((axis) => padded(axis, extent(axis, points)));
    const labels = ticks(y, this.ranges[1]).map(([, text]) => context.measureText(text).width);
    this.box = { left: 36 + Math.max(20, ...labels), right: width - 10, top: 10, bottom: height - 48 };
    this.place(x, y, points);
    this.drawAxes(x, y);
    this.drawDots(colours);
    this.drawOutliers();
    if (mosaic) this.drawMosaic();
  }

  toAcross(value) {
    const range = this.ranges[0];
    return this.box.left + ((value - range[0]) / (range[1] - range[0])) * (this.box.right - this.box.left);
  }

  toDown(value) {
    const range = this.ranges[1];
    return this.box.bottom - ((value - range[0]) / (range[1] - range[0])) * (this.box.bottom - this.box.top);
  }

  // The ranges of values between two corners on the screen.
  rangesBetween(from, to) {
    const { left, right, top, bottom } = this.box;
    return [[left, right], [bottom, top]].map(([start, end], axis) => {
      const [low, high] = this.ranges[axis];
      const value = (corner) => low + ((corner[axis] - start) / (end - start)) * (high - low);
      return [value(from), value(to)].sort((a, b) => a - b);
    });
  }

  place(x, y, points) {
    const { across, down } = this;
    const { left, right, top, bottom } = this.box;
    this.visible = points.filter((point) => {
      const a = (across[point] = this.toAcross(spread(x, point, 0.7548777)));
      const b = (down[point] = this.toDown(spread(y, point, 0.5698403)));
      return a >= left && a <= right && b >= top && b <= bottom;
    });
  }

  nearest(a, b, reach = HOVER_REACH, points = this.visible) {
    let [best, least] = [-1, reach ** 2];
    for (const point of points) {
      const squared = (this.across[point] - a) ** 2 + (this.down[point] - b) ** 2;
      if (squared < least) [best, least] = [point, squared];
    }
    return best;
  }

  drawAxes(x, y) {
    const { context } = this;
    const { left, right, top, bottom } = this.box;
    const write = (text, a, b, align) => {
      Object.assign(context, { fillStyle: "#47525e", textAlign: align, textBaseline: "middle" });
      context.fillText(text, a, b, right - left);
    };
    context.strokeStyle = "#e9edf1";
    for (const [value, text] of ticks(x, this.ranges[0])) {
      context.strokeRect(Math.round(this.toAcross(value)) + 0.5, top, 0, bottom - top);
      write(text, this.toAcross(value), bottom + 14, "center");
    }
    for (const [value, text] of ticks(y, this.ranges[1])) {
      context.strokeRect(left, Math.round(this.toDown(value)) + 0.5, right - left, 0);
      write(text, left - 7, this.toDown(value), "right");
    }
    context.strokeStyle = "#b9c2cc";
    context.strokeRect(Math.round(left) + 0.5, top + 0.5, Math.round(right - left), bottom - top);
    write(axisTitle(x, this.ranges[0]), (left + right) / 2, bottom + 36, "center");
    context.save();
    context.rotate(-Math.PI / 2);
    write(axisTitle(y, this.ranges[1]), -(top + bottom) / 2, 10, "center");
    context.restore();
  }

  get dotRadius() {
    return Math.max(1, Math.min(5, 230 / Math.sqrt(this.visible.length)));
  }

  // Written straight into the pixels, because a path for each of 100,000 dots is slow.
  drawDots(colours) {
    const { canvas, context, ratio } = this;
    const image = context.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = image.data;
    const radius = ratio * this.dotRadius;
    const [offsets, weights] = [[], []];
    for (let b = -Math.ceil(radius); b <= Math.ceil(radius); b++) {
      for (let a = -Math.ceil(radius); a <= Math.ceil(radius); a++) {
        const cover = Math.min(1, radius + 0.5 - Math.hypot(a, b));
        if (cover <= 0) continue;
        offsets.push(4 * (b * canvas.width + a));
        weights.push(0.85 * cover);
      }
    }
    for (const point of this.visible) {
      if (this.outliers[point]) continue;
      const rgb = colours.rgb(point);
      const centre = 4 * (Math.floor(this.down[point] * ratio) * canvas.width + Math.floor(this.across[point] * ratio));
      for (let k = 0; k < offsets.length; k++) {
        const at = centre + offsets[k];
        for (let c = 0; c < 3; c++) pixels[at + c] += weights[k] * (rgb[c] - pixels[at + c]);
      }
    }
    context.putImageData(image, 0, 0);
  }

  drawOutliers() {
    const { context } = this;
    const outliers = this.visible.filter((point) => this.outliers[point]);
    const arm = outliers.length > 500 ? 2 : 4;
    Object.assign(context, { strokeStyle: OUTLIER, lineWidth: arm / 2.5 });
    for (const point of outliers) {
      context.beginPath();
      for (const slant of [-arm, arm]) {
        context.moveTo(this.across[point] - arm, this.down[point] - slant);
        context.lineTo(this.across[point] + arm, this.down[point] + slant);
      }
      context.stroke();
    }
  }

  // The points with an image that are nearest to the nodes of a grid.
  mosaicPoints() {
    const nodes = (start, end) => {
      const [first, span] = [start + 0.12 * (end - start), 0.76 * (end - start)];
      const steps = Math.max(1, Math.floor(span / (1.8 * MOSAIC_SIDE)));
      return Array.from({ length: steps + 1 }, (_, step) => first + (step * span) / steps);
    };
    const pictured = this.visible.filter((point) => point < this.thumbnails.count && !this.outliers[point]);
    const { left, right, top, bottom } = this.box;
    // Within this reach of their nodes, two images cannot overlap.
    const near = (a) => nodes(top, bottom).map((b) => this.nearest(a, b, 0.4 * MOSAIC_SIDE, pictured));
    return nodes(left, right).flatMap(near).filter((point) => point >= 0);
  }

  drawMosaic() {
    const { across, down, context, thumbnails } = this;
    const [width, height] = thumbnails.fit(MOSAIC_SIDE);
    for (const point of this.mosaicPoints()) {
      const [left, top] = [across[point] - width / 2, down[point] - height / 2];
      context.fillStyle = "#fff";
      context.fillRect(left - 2, top - 2, width + 4, height + 4);
      thumbnails.draw(context, point, left, top, width, height);
    }
  }
}
