// Reads what points.py and thumbnails.py wrote into the page.

const ARRAY_TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

const byId = (id) => document.getElementById(id);

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function unpackArray({ kind, planes }) {
  const source = await inflate(planes);
  const width = ARRAY_TYPES[kind].BYTES_PER_ELEMENT;
  const count = source.length / width;
  const bytes = new Uint8Array(source.length);
  for (let plane = 0; plane < width; plane++) {
    for (let i = 0; i < count; i++) bytes[i * width + plane] = source[plane * count + i];
  }
  return new ARRAY_TYPES[kind](bytes.buffer);
}

async function unpackFactor({ name, periodic, levels, low, step, steps }) {
  const values = new Float32Array(await unpackArray(steps)).map((count) => low + step * count);
  return { name, periodic, levels, values, isFactor: true };
}

async function unpackColumn(column) {
  return { ...column, values: await unpackArray(column.values) };
}

async function unpackPoints() {
  const packed = JSON.parse(byId("points").textContent);
  const rows = await unpackArray(packed.rows);
  // IDs are stored in the input's order, and everything else in drawing order.
  const names = JSON.parse(new TextDecoder().decode(await inflate(packed.ids)));
  const ascending = rows.slice().sort();
  const place = new Uint32Array(ascending.at(-1) + 1);
  ascending.forEach((row, index) => (place[row] = index));
  return {
    ids: Array.from(rows, (row) => names[place[row]]),
    row: { name: "row of the input", values: rows.map((row) => row + 1) },
    outliers: await unpackArray(packed.outliers),
    pieces: await unpackArray(packed.pieces),
    factors: await Promise.all(packed.factors.map(unpackFactor)),
    time: packed.time && (await unpackColumn(packed.time)),
    aside: await Promise.all(packed.aside.map(unpackColumn)),
    features: await Promise.all(packed.features.map(unpackColumn)),
  };
}

// The first `count` points have a thumbnail. Null if the samples are not images.
async function unpackThumbnails(pointCount) {
  const sheet = JSON.parse(byId("sheet").textContent);
  if (!sheet) return null;
  const image = new Image();
  await new Promise((resolve, reject) => {
    Object.assign(image, { onload: resolve, onerror: reject, src: sheet.url });
  });
  const [width, height] = sheet.size;
  return {
    count: Math.min(sheet.count, pointCount),
    fit: (side) => sheet.size.map((length) => Math.ceil((side * length) / Math.max(width, height))),
    draw(context, index, ...target) {
      const left = (index % sheet.across) * sheet.cell[0];
      const top = Math.floor(index / sheet.across) * sheet.cell[1];
      context.drawImage(image, left, top, width, height, ...target);
    },
  };
}
