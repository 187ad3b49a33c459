const series = await Series.unpack(data.timeline);
const partNamed = (name) => data.parts.find((part) => part.name === name);
const truthChoice = document.getElementById("truth");

function stack(edges, x) {
  let top = edges.map(() => 0);
  const layers = data.parts.map((part, row) => {
    const watts = series.means(row, edges);
    top = top.map((below, at) => (watts[at] === null ? null : below + watts[at]));
    return {
      x, y: top, customdata: watts, name: plain(part.title), mode: "lines",
      line: { width: 0, shape: "hv", color: part.colour }, fill: "tozeroy", fillcolor: part.colour,
      hovertemplate: "%{customdata:,.0f} W",
    };
  });
  return layers.reverse();
}

function besideTruth(name, edges, x) {
  const part = partNamed(name);
  const trace = (row, label, style) => ({
    x, y: series.means(row, edges), name: label, mode: "lines", hovertemplate: "%{y:,.0f} W", ...style,
  });
  return [
    trace(data.parts.indexOf(part), "Estimate", {
      fill: "tozeroy", fillcolor: part.colour, line: { width: 0, shape: "hv" },
    }),
    trace(data.parts.length + data.truthOf.indexOf(name), "Truth", {
      line: { width: 1.2, shape: "hv", color: "#1c2430" },
    }),
  ];
}

const timeline = await zoomable(
  "timeline",
  () => series,
  (edges, x) => (truthChoice?.value ? besideTruth(truthChoice.value, edges, x) : stack(edges, x)),
  { yaxis: { ticksuffix: " W" } },
);
truthChoice?.addEventListener("change", timeline.redraw);
const fullest = Math.max(...data.dayHours.map((hours) => Math.min(hours, 23)));
const openingDay = data.days[data.dayHours.findLastIndex((hours) => hours >= fullest)];
await timeline.showDays(1, series.indexOf(`${openingDay} 12:00`));

const bars = (x, rows, unit) => data.parts.map((part, row) => ({
  type: "bar", x, y: rows[row], name: plain(part.title), marker: { color: part.colour },
  hovertemplate: `%{y:,.${unit === "W" ? 0 : 2}f} ${unit}`,
}));
const byDay = { type: "date", hoverformat: "%a %-d %b %Y", tickformat: data.days.length > 300 ? "%b %Y" : "%-d %b", ...(data.days.length < 8 && { dtick: DAY_MS }) };
const bargap = data.days.length > 90 ? 0 : 0.15;
await draw("days", bars(data.days, data.dayKwh, "kWh"), { xaxis: byDay, yaxis: { ticksuffix: " kWh" }, bargap });
const hours = Array.from({ length: 24 }, (_, hour) => `${String(hour).padStart(2, "0")}:00`);
await draw("hours", bars(hours, data.hourW, "W"), { xaxis: { type: "category", dtick: 4 }, yaxis: { ticksuffix: " W" } });
if (document.getElementById("made")) {
  await draw("made", [{
    type: "bar", x: data.days, y: data.dayKwh.at(-1), name: "Made", marker: { color: "#f2c14e" }, hovertemplate: "%{y:,.1f} kWh",
  }], { xaxis: byDay, yaxis: { ticksuffix: " kWh" }, bargap });
}
if (document.getElementById("always-on-months")) {
  await draw("always-on-months", [{
    type: "bar", x: Object.keys(data.alwaysOnW), y: Object.values(data.alwaysOnW), name: "Always on",
    marker: { color: partNamed("always_on").colour }, hovertemplate: "%{y:,.0f} W",
  }], { xaxis: { type: "category", nticks: 6 }, yaxis: { ticksuffix: " W" } });
}
await draw("coverage", [{
  type: "bar", x: data.days, y: data.dayHours, marker: { color: "#5f6b7a" }, name: "Measured", hovertemplate: "%{y} h",
}], { xaxis: byDay, yaxis: { ticksuffix: " h", dtick: 12 }, bargap });

const runChoice = document.getElementById("run-choice");
const moreRuns = document.getElementById("more-runs");
const when = new Intl.DateTimeFormat("en-GB", {
  timeZone: "UTC", weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit",
});
const lengthOf = (s) => (s < 60 ? `${s} s` : s < 5400 ? `${Math.round(s / 60)} min` : `${(s / 3600).toFixed(1)} h`);

function listRuns(count) {
  const runs = data.runs.filter(([kind]) => ["", data.classes[kind]].includes(runChoice.value));
  const body = document.querySelector("#runs tbody");
  body.replaceChildren();
  for (const [kind, startS, lengthS, kwh, confidence] of runs.slice(0, count)) {
    const [at, length] = [startS, lengthS].map((seconds) => (seconds * 1000) / series.stepMs);
    const row = Object.assign(body.insertRow(), { tabIndex: 0 });
    for (const text of [
      partNamed(data.classes[kind]).title, when.format(series.localMs(at)), lengthOf(lengthS),
      kwh.toFixed(2), confidence < 0 ? "" : `${Math.round(100 * confidence)}%`,
    ]) row.insertCell().textContent = text;
    onPick(row, () => {
      const margin = 18e5 / series.stepMs;
      timeline.show(at - margin, length + 2 * margin);
      document.getElementById("timeline").parentElement.scrollIntoView({ behavior: "smooth" });
    });
  }
  moreRuns.hidden = count >= runs.length;
  moreRuns.onclick = () => listRuns(count + 50);
}
if (runChoice) {
  for (const kind of new Set(data.runs.map(([kind]) => data.classes[kind]))) {
    runChoice.add(new Option(partNamed(kind).title, kind));
  }
  runChoice.onchange = () => listRuns(10);
  listRuns(10);
}
