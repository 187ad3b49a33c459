const powerNear = (timeS) => {
  const at = data.timeS.findIndex((time) => time >= timeS);
  return Math.max(...data.powerW.slice(Math.max(at - 2, 0), at + 4));
};
const power = await draw("power", [
  { x: data.timeS, y: data.powerW, mode: "lines", line: { color: "#5f6b7a", width: 1.2 }, hoverinfo: "skip" },
  {
    x: data.rows.map((row) => row.time_s),
    y: data.rows.map((row) => powerNear(row.time_s)),
    text: data.rows.map((row) => plain(row.label)),
    mode: data.rows.length > 12 ? "markers" : "markers+text",
    textposition: "top center",
    cliponaxis: false,
    marker: { size: 12, color: "#d55e00", symbol: data.rows.map((row) => `triangle-${row.delta_w > 0 ? "up" : "down"}`) },
    hovertemplate: "%{text} at %{x} s<extra></extra>",
  },
], { hovermode: "closest", margin: { l: 44, r: 20, t: 24, b: 40 }, xaxis: { fixedrange: false, ticksuffix: " s" }, yaxis: { ticksuffix: " W" } });

function showEvent(at) {
  const row = data.rows[at];
  const when = row.event === "steady" ? "on throughout" : `${row.event} at ${row.time_s.toFixed(2)} s`;
  document.getElementById("event-title").textContent = `${row.label}: ${Math.abs(row.delta_w).toFixed(1)} W, ${when}`;
  const names = row.names.map(([name, chance]) => `${name} ${Math.round(100 * chance)}%`).join(", ");
  document.getElementById("event-names").textContent =
    `${row.note ? `Unknown: ${row.note}. ` : ""}${names ? `Likeliest: ${names}.` : ""}`;
  const closed = (wave) => [...wave, wave[0]];
  const axis = (text) => ({ title: { text }, automargin: true, showgrid: true, gridcolor: "#e9ecf0" });
  return Promise.all([
    draw("loop", [{ x: closed(data.voltage[at]), y: closed(data.current[at]), mode: "lines", line: { color: "#0072b2" } }],
      { hovermode: "closest", xaxis: axis("Voltage (V)"), yaxis: axis("Its own current (A)") }),
    draw("harmonics", [{ type: "bar", x0: 1, y: data.harmonics[at], marker: { color: "#0072b2" } }],
      { xaxis: { ...axis("Harmonic"), showgrid: false, tick0: 1, dtick: 4 }, yaxis: axis("RMS current (A)") }),
  ]);
}

power.on("plotly_click", ({ points }) => showEvent(points[0].pointIndex));
power.on("plotly_doubleclick", () => Plotly.relayout(power, { "xaxis.autorange": true }));
document.querySelectorAll("#rows tbody tr").forEach((row, at) => onPick(row, () => {
  showEvent(at);
  document.getElementById("event-title").scrollIntoView({ behavior: "smooth" });
}));
if (data.rows.length) await showEvent(0);
