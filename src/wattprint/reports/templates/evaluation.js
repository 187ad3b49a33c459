const choice = document.getElementById("trace");
const colours = new Map(data.colours);
for (const trace of data.traces) choice.add(new Option(trace.title));
let shown = data.traces[0];
let series = await Series.unpack(shown.series);

function lines(edges, x) {
  const line = (row, name, color, style) => ({
    x, y: series.means(row, edges), name: plain(name), uid: `row${row}`, mode: "lines",
    line: { shape: "hv", width: 1.2, color }, hovertemplate: "%{y:,.0f} W", ...style,
  });
  const filled = (colour) => ({ fill: "tozeroy", fillcolor: `${colour}30` });
  return [
    ...shown.models.map((name, row) => line(row + 1, name, colours.get(name), filled(colours.get(name)))),
    line(0, "Truth", "#1c2430", { legendrank: 0 }),
  ];
}

const legend = { orientation: "h", y: 1.02, yanchor: "bottom", uirevision: "kept" };
const timeline = await zoomable("timeline", () => series, lines, { yaxis: { ticksuffix: " W" }, legend, showlegend: true });
await timeline.showDays(1, series.length / 2);
choice.onchange = async () => {
  shown = data.traces[choice.selectedIndex];
  series = await Series.unpack(shown.series);
  timeline.show(0, Infinity);
};
