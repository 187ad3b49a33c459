const found = data.filter((part) => part.found_in);
await draw("day", found.map(({ title, colour, day_w }) => ({
  type: "bar", y: day_w, offset: 0.05, width: 0.9, name: plain(title), marker: { color: colour }, hovertemplate: "%{y:,.0f} W",
})), { xaxis: { dtick: 3, ticksuffix: ":00" }, yaxis: { ticksuffix: " W" } });

await draw("spread", found.map(({ title, colour, daily_kwh }) => {
  const [lowerfence, q1, median, q3, upperfence] = daily_kwh.map((kwh) => [kwh]);
  return { type: "box", orientation: "h", y: [plain(title)], name: "", lowerfence, q1, median, q3, upperfence, marker: { color: colour } };
}), { hovermode: "closest", xaxis: { title: { text: "kWh a day" }, showgrid: true, rangemode: "tozero" }, yaxis: { type: "category", autorange: "reversed" } });
