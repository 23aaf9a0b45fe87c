// Works out what the history says (src/base/history.h), and lays out the page.

const [START, CHECKPOINT, ROUND, STOP, COMPLETE] = [0, 1, 2, 3, 4];
const COUNTERS = ["results", "stolen", "overflow", "to_host", "to_disk"];
const MOST_BARS = 24;
const MOST_RATE_POINTS = 300; // about one for two pixels; more would draw only noise
const RATE_SECONDS = 4; // ranks count a launch only once it ends, so a rate must span several
const LEAST_RATE_POINTS = 6;
const WELL_USED = 0.9;
const NOTICEABLE = 0.05; // a loss worth a remark
const SHORT_RUN = 10; // seconds; below this, starting up outweighs everything

const data = JSON.parse(document.getElementById("data").textContent);
const { summary } = data;
const part = (id) => document.getElementById(id);
const share = (some, all) => (all > 0 ? Math.min(Math.max(some / all, 0), 1) : NaN);

const rowsOf = (table) =>
  table.seconds.map((_, i) => Object.fromEntries(Object.keys(table).map((name) => [name, table[name][i]])));

const samples = rowsOf(data.samples);
const events = rowsOf(data.events);
const ranks = rowsOf(data.ranks).map((rank, number) => ({
  ...rank,
  number,
  busy: share(rank.busy_seconds, rank.seconds) || 0,
}));
const starts = events.filter((event) => event.kind === START);
const checkpoints = events.filter((event) => event.kind === CHECKPOINT);
const end = Math.max(most(samples, (s) => s.seconds), most(events, (e) => e.seconds), 1e-3);

// Each attempt with its samples, after a made-up one of zeros. It runs on from the one before, so
// that its reading and compiling count as idle time; `searching` is when those ended.
function splitAttempts() {
  const found = [];
  for (const sample of samples) {
    if (found.at(-1)?.number !== sample.attempt) {
      const start = starts.findLast((event) => event.seconds <= sample.seconds);
      const from = found.at(-1)?.last.seconds ?? 0;
      const searching = Math.max(start?.seconds ?? 0, from);
      const zero = { seconds: from, steps: 0, lane_slots: 0, busy_seconds: 0 };
      found.push({ number: sample.attempt, from, searching, date: start?.date, samples: [zero] });
    }
    // Counts that were on their way during a checkpoint are older than its own.
    if (sample.steps < found.at(-1).samples.at(-1).steps) continue;
    found.at(-1).samples.push(sample);
    found.at(-1).last = sample;
  }
  return found;
}

const attempts = splitAttempts();

// The counters start again in each attempt; here they run on.
function levels() {
  const before = Object.fromEntries(COUNTERS.map((name) => [name, 0]));
  return attempts.flatMap((attempt) => {
    const points = attempt.samples.slice(1).map((sample) => ({ ...sample }));
    for (const name of COUNTERS) {
      for (const point of points) point[name] += before[name];
      before[name] += attempt.last[name];
    }
    return points;
  });
}

// A stretch ends where new counts have just come in, unless none come for twice its length.
function rates() {
  const stretch = Math.max(end / MOST_RATE_POINTS, Math.min(end / LEAST_RATE_POINTS, RATE_SECONDS));
  const points = [];
  for (const attempt of attempts) {
    let before = attempt.samples[0];
    for (const [i, now] of attempt.samples.entries()) {
      const seconds = now.seconds - before.seconds;
      if (seconds <= 0) continue;
      const fresh = now.steps > attempt.samples[i - 1].steps;
      const due = seconds >= (fresh ? 1 : 2) * stretch && attempt.last.seconds - now.seconds >= stretch / 2;
      if (!due && now !== attempt.last) continue;
      points.push({
        attempt: attempt.number,
        from: before.seconds,
        seconds: now.seconds,
        rate: (now.steps - before.steps) / seconds,
        busy: share(now.busy_seconds - before.busy_seconds, seconds * now.ranks),
        lanes: share(now.steps - before.steps, now.lane_slots - before.lane_slots),
      });
      before = now;
    }
  }
  return points;
}

const rankSeconds = (attempt) => (attempt.last.seconds - attempt.from) * attempt.last.ranks;
const overAttempts = (name) => sum(attempts, (attempt) => attempt.last[name]);
const busy = share(overAttempts("busy_seconds"), sum(attempts, rankSeconds));
const lanes = share(overAttempts("steps"), overAttempts("lane_slots"));
const held = share(sum(checkpoints, (event) => event.held), end);
const starting = share(sum(attempts, (attempt) => attempt.searching - attempt.from), end);

function verdict() {
  if (!Number.isFinite(busy)) return "The run has recorded nothing yet; look again after a checkpoint.";
  const fact = `ranks had work ${percent(busy)} of the time`;
  if (end < SHORT_RUN) return `At ${duration(end)}, the run was too short to judge; ${fact}.`;
  return busy >= WELL_USED ? `The allocation was well used: ${fact}.` : `Part of the allocation stood idle: ${fact}.`;
}

function findings() {
  const lasting = end >= SHORT_RUN;
  const busiest = most(ranks, (rank) => rank.busy);
  const lagging = ranks.filter((rank) => rank.busy < busiest / 2);
  const idleIn = (points) => sum(points, (point) => (1 - point.busy) * (point.seconds - point.from));
  const tail = share(idleIn(rates().filter((point) => point.from >= 0.9 * end)), idleIn(rates()));
  return [
    lasting && starting > NOTICEABLE &&
      `Starting took ${percent(starting)} of the time: reading the problem, compiling, and opening the devices.`,
    lasting && busy < WELL_USED && tail > 0.5 &&
      `${percent(tail)} of the idle time lay in the last tenth of the run.`,
    lasting && lagging.length > 0 &&
      `${counted(lagging.length, "rank")} had work less than half as long as the busiest.`,
    lasting && lanes < 0.5 &&
      `Only ${percent(lanes)} of the lanes had an item: the queue was often too short to fill a device.`,
    lasting && held > NOTICEABLE &&
      `Checkpoints held the search ${percent(held)} of the time; a longer --checkpoint-every would cost less.`,
    summary.moved.disk > 0 &&
      `${rough(summary.moved.disk)} items went to disk; more memory or more ranks would spare that.`,
  ].filter(Boolean);
}

function showHeader() {
  document.title = `${summary.workload}: Spillway report`;
  part("title").textContent = `${summary.workload}: ${summary.status}`;
  part("subtitle").textContent = [
    summary.output,
    counted(summary.ranks, `${summary.backend.toUpperCase()} rank`),
    counted(Math.max(attempts.length, 1), "attempt"),
  ].join(" · ");
  part("verdict").textContent = verdict();
  part("findings").append(...findings().map((text) => html("li", {}, text)));
  const tiles = [
    ["Running time", duration(summary.seconds.total)],
    ["Steps", rough(summary.steps)],
    ["Steps a second", rough(summary.steps / summary.seconds.search)],
    ["Ranks busy", percent(busy)],
    ["Lanes busy", percent(lanes)],
    ["Held by checkpoints", percent(held)],
  ];
  part("tiles").append(
    ...tiles.map(([name, value]) => html("div", { class: "card" }, html("dt", {}, name), html("dd", {}, value))),
  );
}

function timeCharts() {
  const member = (name) => (point) => point[name];
  const [ratePoints, levelPoints] = [rates(), levels()];
  const counts = { points: levelPoints, format: rough, integers: true };
  return [
    { title: "Throughput", note: "All ranks together", points: ratePoints, shape: "rate", format: rough,
      lines: [["steps a second", member("rate")]] },
    { title: "Busy ranks and lanes", note: "Ranks with work; lanes with an item while their warp steps",
      points: ratePoints, shape: "rate", format: percent, ticks: SHARE_TICKS,
      lines: [["ranks", member("busy")], ["lanes", member("lanes")]] },
    { title: "Pending items", note: "In all tiers", ...counts, lines: [["items", member("pending")]] },
    { title: "Memory by tier", note: "In use, all ranks together", ...counts, format: bytes,
      lines: [["device", member("device_bytes")], ["host", member("host_bytes")], ["disk", member("disk_bytes")]] },
    { title: "Items moved", note: "So far", ...counts,
      lines: [["stolen", member("stolen")], ["to host", member("to_host")], ["to disk", member("to_disk")],
              ["overflow to ranks", member("overflow")]] },
    { title: "Results kept", note: "So far", ...counts, lines: [["results", member("results")]],
      hidden: !levelPoints.some((point) => point.results > 0) },
    { title: "Best value", note: summary.proven ? "The last is proven" : "Not proven", ...counts,
      shape: "held", format: whole, lines: [[data.goal, member("best")]],
      hidden: !levelPoints.some((point) => point.best !== null) },
  ].filter((chart) => !chart.hidden && chart.points.length > 0);
}

function showCharts() {
  part("charts").replaceChildren();
  const marks = {
    end,
    restarts: attempts.slice(1).map((attempt) => attempt.from),
    checkpoints: checkpoints.map((event) => event.seconds),
  };
  // A card has its width only once all are in the grid.
  const charts = timeCharts();
  const views = charts.map((chart) => card(part("charts"), chart.title, chart.note));
  charts.forEach((chart, i) => timeChart(views[i], chart, { ...marks, points: chart.points }));

  part("ranks").replaceChildren();
  if (ranks.length === 0) return;
  const sorted = [...ranks].sort((a, b) => a.busy - b.busy);
  const idlest = sorted.slice(0, 3).map((rank) => `rank ${rank.number} (${percent(rank.busy)})`);
  const few = ranks.length <= MOST_BARS;
  const spread = ` The median is ${percent(sorted[sorted.length >> 1].busy)}. Least busy: ${idlest.join(", ")}.`;
  const view = card(part("ranks"), "Busy and idle time by rank", `In the latest attempt.${few ? "" : spread}`);
  (few ? rankBars : rankColumns)(view, ranks);
}

function attemptRow(attempt, i) {
  const until = attempts[i + 1]?.searching ?? Infinity;
  const own = events.filter((event) => event.seconds > attempt.searching && event.seconds <= until);
  const saves = own.filter((event) => event.kind === CHECKPOINT);
  const has = (kind) => own.some((event) => event.kind === kind);
  const live = until === Infinity && summary.status === "running";
  const longest = (name) => (saves.length > 0 ? duration(most(saves, (event) => event[name])) : "–");
  return [
    whole(attempt.number),
    attempt.date ? new Date(attempt.date * 1000).toISOString().slice(0, 19).replace("T", " ") : "–",
    whole(attempt.last.ranks),
    duration(attempt.last.seconds - attempt.from),
    rough(attempt.last.steps),
    percent(share(attempt.last.busy_seconds, rankSeconds(attempt))),
    whole(saves.length),
    longest("duration"),
    longest("held"),
    has(COMPLETE) ? "complete" : has(STOP) ? "stopped" : live ? "running" : "killed",
  ];
}

function showAttempts() {
  const heads = ["Attempt", "Began (UTC)", "Ranks", "Ran for", "Steps", "Busy", "Checkpoints",
                 "Longest", "Longest hold", "End"];
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  part("attempts").append(
    html("table", {}, row("th", heads), ...attempts.map((attempt, i) => row("td", attemptRow(attempt, i)))),
  );
  const rounds = events.filter((event) => event.kind === ROUND).length;
  part("marks").textContent =
    "Time counts only while the run was running. Ticks under a chart are checkpoints, and dashed lines are restarts." +
    (rounds > 0 ? ` A new round began ${counted(rounds, "time")}.` : "");
}

showHeader();
showAttempts();
part("summary").textContent = data.text;
part("command").textContent = data.command;
part("versions").textContent = data.versions;
showCharts();
addEventListener("resize", showCharts);
