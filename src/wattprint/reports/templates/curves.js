const GREY = "#8a94a3";
const alongDay = data.hours ? { xaxis: { dtick: 6, ticksuffix: " h" } } : {};
const line = (y, color, width = 1.2) => ({
  y, dx: data.hours ? 24 / y.length : 1, mode: "lines", line: { color, width }, hoverinfo: "skip",
});

await Promise.all(data.classes.flatMap(({ colour, band, plot, examples, quantiles }, at) => {
  const [low, median, high] = band;
  const charts = [
    draw(`band${at}`, [
      line(low, colour, 0),
      { ...line(high, colour, 0), fill: "tonexty", fillcolor: `${colour}30` },
      line(median, colour, 2.5),
    ], alongDay),
    draw(`plot${at}`, [{ type: "heatmap", z: plot, colorscale: "Viridis", showscale: false, hoverinfo: "skip" }],
      { xaxis: { constrain: "domain" }, yaxis: { scaleanchor: "x", constrain: "domain", rangemode: "normal" } }),
  ];
  if (!examples) return charts;
  const colours = [GREY, colour];
  const shares = quantiles[0].map((_, place) => place / (quantiles[0].length - 1));
  return [
    ...charts,
    draw(`examples${at}`, examples.flatMap((curves, kind) => curves.map((y) => line(y, colours[kind]))), alongDay),
    draw(`cumulative${at}`, quantiles.map((x, kind) => ({ ...line(shares, colours[kind], 2), x })), { yaxis: { tickformat: ".0%" } }),
  ];
}));
