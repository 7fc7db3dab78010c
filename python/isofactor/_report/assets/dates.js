// Ticks and text for dates. They come as seconds since 1970 on their own wall clock, so all is UTC.

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const MONTH = 30.44 * DAY;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const MOST_DATE_TICKS = 8;
const DATE_STEPS = [
  [0.001, [1, 2, 5, 10, 20, 50, 100, 200, 500]],
  [1, [1, 2, 5, 10, 15, 30]],
  [MINUTE, [1, 2, 5, 10, 15, 30]],
  [HOUR, [1, 2, 3, 6, 12]],
  [DAY, [1, 2, 4, 7, 14]],
  [MONTH, [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24000]],
].flatMap(([unit, counts]) => counts.map((count) => unit * count));

// As "2024-03-31 14:05:09.250".
const fullDate = (seconds) => new Date(Math.round(1000 * seconds)).toISOString().slice(0, -1).replace("T", " ");

// Without the parts that are zero.
const formatDate = (seconds) => fullDate(seconds).replace(/( 00:00:00|:00)?\.000$/, "");

const dateStep = ([low, high]) => DATE_STEPS.find((step) => step * MOST_DATE_TICKS >= high - low) ?? DATE_STEPS.at(-1);

function dateTicks([low, high]) {
  const step = dateStep([low, high]);
  const places = [];
  if (step < MONTH) {
    for (let count = Math.ceil(low / step); count * step <= high; count++) places.push(count * step);
  } else {
    const [months, start] = [Math.round(step / MONTH), new Date(1000 * low)];
    let month = Math.floor((12 * start.getUTCFullYear() + start.getUTCMonth()) / months) * months;
    for (let place; (place = new Date(0).setUTCFullYear(0, month) / 1000) <= high; month += months) {
      if (place >= low) places.push(place);
    }
  }
  return places.map((place) => {
    const [, year, month, day, clock] = fullDate(place).match(/^(.+)-(\d\d)-(\d\d) (.*)$/);
    if (step >= MONTH) return [place, month === "01" ? year : MONTHS[month - 1]];
    if (place % DAY === 0 && step >= MINUTE) return [place, `${MONTHS[month - 1]} ${day}`];
    return [place, clock.slice(0, step >= MINUTE ? 5 : step >= 1 ? 8 : 12)];
  });
}

// The part of the date that the ticks leave out.
function sharedDate(range) {
  const step = dateStep(range);
  const places = dateTicks(range).map(([place]) => place);
  const ends = places.length ? [places[0], places.at(-1)] : range;
  const [first, last] = ends.map((end) => fullDate(end).slice(0, step < DAY ? 10 : 4));
  if (step >= MONTH && first !== last) return "";
  return first === last ? first : `from ${first}`;
}
