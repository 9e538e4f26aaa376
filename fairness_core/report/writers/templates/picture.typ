// Each drawing on a page of its own size.
#set page(width: auto, height: auto, margin: 6pt, fill: white)
#let chart = json(bytes(sys.inputs.chart))
#for drawing in chart.drawings {
  page(image(bytes(drawing), format: "svg", width: chart.width * 1pt))
}
