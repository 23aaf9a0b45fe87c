// Numbers as text, elements, and charts. Text enters the page as text nodes, never as markup.

const MARGIN = { left: 68, right: 24, top: 10, bottom: 24 };
const CHART_HEIGHT = 190;
const BAR_HEIGHT = 22;
const TICK_SPACING = 90; // pixels that the longest label needs

const short = (number) => String(Number(number.toPrecision(3)));
const whole = (number) => number.toLocaleString("en", { maximumFractionDigits: 0 });
const percent = (share) => (Number.isFinite(share) ? `${Number((100 * share).toFixed(1))}%` : "–");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (rows, valueOf) => rows.reduce((total, row) => total + valueOf(row), 0);
const most = (rows, valueOf) => rows.reduce((top, row) => Math.max(top, valueOf(row)), -Infinity);

function scaled(number, step, units) {
  if (!Number.isFinite(number)) return "–";
  let unit = 0;
  for (; number >= step - 0.5 && unit < units.length - 1; unit++) number /= step;
  return `${number >= 1000 ? whole(number) : short(number)} ${units[unit]}`.trim();
}

const rough = (count) => scaled(count, 1000, ["", "k", "M", "G", "T", "P", "E"]);
const bytes = (size) => scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

function timeUnit(seconds) {
  const units = [[86400, "d", 3], [3600, "h", 2], [60, "min", 3], [1, "s", 1]];
  return units.find(([size, , least]) => seconds >= size * least) ?? [1e-3, "ms"];
}

function duration(seconds, [size, name] = timeUnit(seconds)) {
  const number = seconds / size;
  return seconds === 0 ? "0" : `${number >= 1000 ? whole(number) : short(number)} ${name}`;
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
const path = (kind, steps) => svg("path", { class: kind, d: steps.join("") });

// The least of 1, 2 and 5 times a power of ten that is not below `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
}

function multiples(step, from, to) {
  return Array.from({ length: to - from + 1 }, (_, i) => (from + i) * step);
}

// Ticks that enclose the values.
function valueTicks(low, high, { format, integers }) {
  const least = (high - low) / 4 || 1;
  let step = format === bytes ? 2 ** Math.ceil(Math.log2(least)) : roundStep(least);
  if (integers) step = Math.max(step, 1);
  const first = Math.floor(low / step);
  return multiples(step, first, Math.max(Math.ceil(high / step), first + 1));
}

function card(parent, title, note) {
  const legend = html("div", { class: "legend" });
  const canvas = svg("svg", { role: "img", "aria-label": title });
  const caption = html("figcaption", {}, html("h3", {}, title), html("div", { class: "muted" }, note));
  parent.append(html("figure", { class: "card" }, caption, legend, canvas));
  return { legend, canvas };
}

const key = (index, text) => html("span", { class: `key series-${index}` }, text);

// Draws the grid and both axes, and gives the functions from values to pixels.
function axes(canvas, xEnd, xTicks, xFormat, yTicks, yFormat) {
  const width = canvas.getBoundingClientRect().width - MARGIN.left - MARGIN.right;
  const height = CHART_HEIGHT - MARGIN.top - MARGIN.bottom;
  const [low, high] = [yTicks[0], yTicks.at(-1)];
  const x = (value) => MARGIN.left + (width * value) / xEnd;
  const y = (value) => MARGIN.top + (height * (high - value)) / (high - low);
  canvas.setAttribute("height", CHART_HEIGHT);
  for (const tick of yTicks) {
    canvas.append(path("grid", [`M${x(0)},${y(tick)}h${width}`]));
    canvas.append(label(x(0) - 6, y(tick) + 4, "end", yFormat(tick)));
  }
  for (const tick of xTicks(Math.max(width / TICK_SPACING, 2)))
    canvas.append(label(x(tick), CHART_HEIGHT - 4, "middle", xFormat(tick)));
  return { x, y, top: y(high), bottom: y(low), xAt: (pixel) => ((pixel - x(0)) * xEnd) / width };
}

// While the pointer is over the chart, the legend shows what `describe` gives for that place.
function readOut({ legend, canvas }, frame, atRest, describe) {
  const cursor = path("cursor", []);
  canvas.append(cursor);
  canvas.onpointerleave = () => {
    cursor.setAttribute("d", "");
    legend.replaceChildren(...atRest);
  };
  canvas.onpointermove = (event) => {
    const { at, keys } = describe(frame.xAt(event.clientX - canvas.getBoundingClientRect().left));
    cursor.setAttribute("d", `M${frame.x(at)},${frame.top}V${frame.bottom}`);
    legend.replaceChildren(...keys);
  };
  canvas.onpointerleave();
}

// A rate holds for the stretch before its point, and a best value until the next; the rest is
// joined by straight lines. No line crosses from one attempt to another.
function trace(points, valueOf, shape, { x, y }) {
  return points.filter((point) => Number.isFinite(valueOf(point))).map((point, i, drawn) => {
    const [across, up] = [x(point.seconds).toFixed(1), y(valueOf(point)).toFixed(1)];
    const joined = i > 0 && drawn[i - 1].attempt === point.attempt;
    if (shape === "rate") return `${joined ? "V" : `M${x(point.from)},`}${up}H${across}`;
    if (!joined) return `M${across},${up}h0`;
    return shape === "held" ? `H${across}V${up}` : `L${across},${up}`;
  });
}

function timeChart(view, chart, { points, end, restarts, checkpoints }) {
  const values = chart.lines.flatMap(([, valueOf]) => points.map(valueOf)).filter(Number.isFinite);
  const low = chart.shape === "held" ? -most(values, (value) => -value) : 0;
  const yTicks = chart.ticks ?? valueTicks(low, Math.max(most(values, Number), low), chart);
  const unit = timeUnit(end);
  const xTicks = (count) => {
    const step = roundStep(end / count / unit[0]) * unit[0];
    return multiples(step, 0, Math.floor(end / step));
  };
  const frame = axes(view.canvas, end, xTicks, (at) => duration(at, unit), yTicks, chart.format);
  view.canvas.append(
    path("restart", restarts.map((at) => `M${frame.x(at)},${frame.top}V${frame.bottom}`)),
    path("checkpoint", checkpoints.map((at) => `M${frame.x(at)},${frame.bottom + 1}v5`)),
    ...chart.lines
      .map(([, valueOf], i) => path(`line series-${i}`, trace(points, valueOf, chart.shape, frame)))
      .reverse(),
  );
  readOut(view, frame, chart.lines.map(([name], i) => key(i, name)), (seconds) => {
    const point = points.find((each) => each.seconds >= seconds) ?? points.at(-1);
    const shown = (value) => (Number.isFinite(value) ? chart.format(value) : "–");
    const keys = chart.lines.map(([name, valueOf], i) => key(i, `${name} ${shown(valueOf(point))}`));
    return { at: point.seconds, keys: [...keys, `at ${duration(point.seconds)}`] };
  });
}

const SHARE_TICKS = [0, 0.25, 0.5, 0.75, 1];
const rankKeys = () => [key(0, "busy"), key(1, "idle")];

// A labelled bar for each of a few ranks.
function rankBars({ legend, canvas }, ranks) {
  const NOTE_WIDTH = 150;
  const width = canvas.getBoundingClientRect().width - MARGIN.left - NOTE_WIDTH;
  legend.replaceChildren(...rankKeys());
  canvas.setAttribute("height", ranks.length * BAR_HEIGHT + 4);
  ranks.forEach((rank, i) => {
    const y = i * BAR_HEIGHT + 4;
    const bar = (from, to) => [`M${MARGIN.left + from * width},${y}h${(to - from) * width}v16h${(from - to) * width}z`];
    canvas.append(
      label(MARGIN.left - 8, y + 12, "end", `rank ${i}`),
      path("fill series-0", bar(0, rank.busy)),
      path("fill series-1", bar(rank.busy, 1)),
      label(MARGIN.left + width + 8, y + 12, "start", `${percent(rank.busy)}, ${rough(rank.steps)} steps`),
    );
  });
}

// A column for each of many ranks. Where several share a column, it shows the least busy.
function rankColumns(view, ranks) {
  const xTicks = (count) => {
    const step = roundStep(ranks.length / count);
    return multiples(step, 0, Math.floor((ranks.length - 1) / step));
  };
  const frame = axes(view.canvas, ranks.length, xTicks, whole, SHARE_TICKS, percent);
  const { x, y } = frame;
  const perColumn = Math.ceil(1 / (x(1) - x(0)));
  const leastBusy = (first) =>
    ranks.slice(first, first + perColumn).reduce((a, b) => (b.busy < a.busy ? b : a));
  const outline = multiples(perColumn, 0, Math.ceil(ranks.length / perColumn) - 1).map(
    (first) => `V${y(leastBusy(first).busy)}H${x(Math.min(first + perColumn, ranks.length))}`,
  );
  view.canvas.append(
    path("fill series-0", [`M${x(0)},${y(0)}`, ...outline, `V${y(0)}z`]),
    path("fill series-1", [`M${x(0)},${y(1)}`, ...outline, `V${y(1)}z`]),
  );
  readOut(view, frame, rankKeys(), (place) => {
    const index = Math.min(Math.max(Math.floor(place), 0), ranks.length - 1);
    const rank = leastBusy(index - (index % perColumn));
    const keys = [key(0, `busy ${percent(rank.busy)}`), key(1, `idle ${percent(1 - rank.busy)}`)];
    return { at: rank.number + 0.5, keys: [...keys, `rank ${rank.number}, ${rough(rank.steps)} steps`] };
  });
}
