function paint(canvas, packed, colourOf, smooth) {
  const values = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const size = Math.sqrt(values.length);
  const layer = new OffscreenCanvas(size, size);
  const pixels = new ImageData(Uint8ClampedArray.from([...values].flatMap(colourOf)), size);
  layer.getContext("2d").putImageData(pixels, 0, 0);
  const context = canvas.getContext("2d");
  context.imageSmoothingEnabled = smooth;
  context.drawImage(layer, 0, 0, canvas.width, canvas.height);
}

document.querySelectorAll("canvas").forEach((canvas, at) => {
  paint(canvas, data.heat[at], (heat) => [255 - heat / 8, 255 - (heat * heat) / 320, 255 - heat, 255], true);
  paint(canvas, data.loops[at], (drawn) => [28, 36, 48, 0.7 * drawn], false);
});

document.getElementById("save")?.addEventListener("click", () => {
  const [before, after] = data.halves;
  const mark = (at) => document.querySelector(`[name=mark${at}]:checked`)?.value ?? "";
  const lines = [data.header, ...before.map((start, at) => `${start},${mark(at)},${after[at]}`), ""];
  const href = URL.createObjectURL(new Blob([lines.join("\n")], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "marks.csv" }).click();
});
