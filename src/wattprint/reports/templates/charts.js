const data = JSON.parse(document.getElementById("data").textContent);
const DAY_MS = 864e5;

// Plotly reads markup in names, and a user's names must stay text.
const plain = (text) => text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);

function draw(id, traces, { xaxis = {}, yaxis = {}, ...layout } = {}) {
  return Plotly.react(id, traces, {
    margin: { l: 44, r: 6, t: 6, b: 40 },
    font: { family: "system-ui, sans-serif", color: "#1c2430" },
    showlegend: false,
    hovermode: "x unified",
    barmode: "stack",
    xaxis: { fixedrange: true, showgrid: false, ...xaxis },
    yaxis: { fixedrange: true, rangemode: "tozero", gridcolor: "#e9ecf0", automargin: true, ...yaxis },
    ...layout,
  }, { responsive: true, displayModeBar: false, doubleClick: false, showTips: false });
}

// Series of watts on a regular grid, shown on the home's clock whatever the reader's own zone.
class Series {
  static async unpack(packed) {
    const bytes = Uint8Array.from(atob(packed.counts), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const counts = new Uint16Array(await new Response(stream).arrayBuffer());
    return Object.assign(new Series(), packed, { counts });
  }

  localMs(at) {
    const [, offset] = this.offsets.findLast(([from]) => from <= Math.max(at, 0));
    return this.startMs + at * this.stepMs + offset;
  }

  stamp(at) {
    return new Date(this.localMs(at)).toISOString().slice(0, -1);
  }

  indexOf(stamp) {
    const whole = stamp.length > 10 ? stamp.replace(" ", "T") : `${stamp}T00:00`;
    const ms = Date.parse(`${whole.length === 13 ? `${whole}:00` : whole}Z`);
    const rough = (ms - this.localMs(0)) / this.stepMs;
    return rough + (ms - this.localMs(rough)) / this.stepMs;
  }

  // Mean watts of one series from each edge to the next; null where nothing was measured.
  means(row, edges) {
    return edges.map((from, place) => {
      let sum = 0, known = 0;
      for (let at = from; at < Math.min(edges[place + 1] ?? from + 1, this.length); at++) {
        const count = this.counts[row * this.length + at];
        if (count !== this.notMeasured) { sum += count; known++; }
      }
      return known ? (sum / known) * this.wattsPerCount : null;
    });
  }
}

// A chart that is drawn afresh at each zoom, so that a year costs no more to show than a day.
async function zoomable(id, getSeries, tracesOf, layout) {
  const chart = document.getElementById(id);
  let from = 0, span = 1;
  function show(first, length) {
    const series = getSeries();
    span = Math.min(Math.max(Math.round(length), 10), series.length);
    from = Math.min(Math.max(Math.round(first), 0), series.length - span);
    const stride = Math.ceil(span / 1500);
    const edges = Array.from({ length: Math.ceil(span / stride) + 1 }, (_, n) => from + n * stride);
    const range = [series.stamp(from), series.stamp(from + span)];
    const xaxis = { type: "date", fixedrange: false, range, hoverformat: "%a %-d %b, %H:%M" };
    return draw(id, tracesOf(edges, edges.map((at) => series.stamp(at))), { xaxis, ...layout });
  }
  // Days are shown from midnight, around the given sample.
  function showDays(days, around) {
    const series = getSeries();
    const midnight = around - (series.localMs(around) % DAY_MS) / series.stepMs;
    const length = Math.min((days * DAY_MS) / series.stepMs, series.length);
    return show(midnight - (length * Math.floor(Math.min(days, 7) / 2)) / Math.min(days, 7), length);
  }
  await show(0, Infinity);
  chart.on("plotly_relayout", (change) => {
    const [first, last] = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
    const at = (stamp) => getSeries().indexOf(stamp);
    if (first && last) show(at(first), at(last) - at(first));
  });
  for (const button of chart.parentElement.querySelectorAll(".controls button")) {
    const { days, move } = button.dataset;
    button.onclick = () => (days ? showDays(+days, from + span / 2) : show(from + move * span, span));
  }
  return { show, showDays, redraw: () => show(from, span) };
}

function onPick(row, pick) {
  row.onclick = pick;
  row.onkeydown = (event) => event.key === "Enter" && pick();
}
