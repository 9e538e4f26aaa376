// Every word of the report arrives as data. Strings are shown, never evaluated.
#let report = json(bytes(sys.inputs.report))
#let (ink, accent) = (rgb(report.ink), rgb(report.accent))
#let (soft, rule, wash) = (rgb("#5a6573"), rgb("#d9dee5"), rgb("#f2f5f8"))
#let tone(name) = rgb(report.tones.at(name))

#set document(title: report.name)
#set text(font: report.fonts, size: 9.8pt, fill: ink, lang: "en", region: "gb", ligatures: false, hyphenate: false)
#set par(leading: 0.62em, spacing: 1.05em)
#set block(spacing: 1.15em)
#set list(indent: 2pt, spacing: 0.85em, marker: text(fill: accent, sym.bullet))
#set page(
  width: report.page.width * 1pt,
  height: report.page.height * 1pt,
  margin: (x: report.page.x * 1pt, y: report.page.y * 1pt),
  footer: context {
    set text(size: 8pt, fill: soft)
    line(length: 100%, stroke: 0.4pt + rule)
    v(-4pt)
    [#report.footer #h(1fr) Page #counter(page).display() of #counter(page).final().first()]
  },
)

// A figure is never parted from its unit.
#show regex("[+−]?[\\d.]+ pts|p < 0\\.001"): box
#show heading: set text(fill: accent, weight: "bold")
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(size: 17pt)
#show heading.where(level: 1): set block(
  width: 100%, above: 0pt, below: 0.9em, inset: (bottom: 8pt), stroke: (bottom: 0.8pt + accent),
)
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 3): set text(size: 10.2pt)
#show outline.entry.where(level: 1): set text(weight: "bold")
#show outline.entry: set block(above: 0.6em, below: 0pt)
#show outline.entry.where(level: 1): set block(above: 0.8em)
#set outline.entry(fill: repeat(text(fill: soft, weight: "regular")[.], gap: 0.35em))

#let caption(words) = if words != "" { block(above: 0.75em, text(size: 0.84em, fill: soft, words)) }

#let title(item, part) = if item.title != "" or part > 0 {
  text(weight: "bold", item.title)
  if item.parts.len() > 1 { text(fill: soft)[ (part #(part + 1) of #item.parts.len())] }
}

#let cell(value, small: report.table.interval * 1pt) = if "tone" in value {
  grid(
    columns: (1.15em, auto), align: left,
    text(fill: tone(value.tone), font: "DejaVu Sans", size: 0.9em, baseline: 0.03em, report.signs.at(value.tone)),
    value.text,
  )
} else {
  value.text
  if value.at("interval", default: "") != "" {
    linebreak()
    text(size: small, weight: "regular", fill: soft, value.interval)
  }
}

// The title and caption are in the header and footer, so that every page of a long table has them.
#let grid-of(part, title, caption) = {
  set text(size: report.table.size * 1pt)
  set par(leading: 0.48em)
  let columns = part.columns
  let unused(x) = if x == columns.len() - 1 { part.unused } else { 0 }
  let body(value, column) = table.cell(
    // A row stays whole, unless it holds so much prose that it might outgrow a page.
    breakable: value.text.len() > 600,
    stroke: (bottom: 0.4pt + rule),
    if column.beside == 0 { cell(value) } else {
      let interval = text(size: report.table.interval * 1pt, fill: soft, value.at("interval", default: ""))
      if "interval" in value {
        [#value.text #box(width: column.beside * 1pt - 0.3em, inset: (left: 2pt), align(left, interval))]
      } else { pad(right: column.beside * 1pt, cell(value)) }
    },
  )
  let across(body) = table.cell(colspan: columns.len(), align: left, inset: 0pt, body)
  let above = if title != none { (across(pad(bottom: 7pt, text(size: 9.8pt, title))),) } else { () }
  let head(name, column) = table.cell(
    align: bottom, fill: wash, stroke: (bottom: 0.7pt + accent),
    pad(right: column.beside * 1pt, text(weight: "bold", name)),
  )
  let header = above + part.header.zip(columns).map(pair => head(..pair))
  table(
    columns: columns.enumerate().map(((x, column)) => (column.width + unused(x)) * 1fr),
    align: (x, y) => if columns.at(x).numeric { right } else { left },
    inset: (x, y) => (
      left: (report.table.padding + columns.at(x).indent) * 1pt,
      right: (report.table.padding + unused(x)) * 1pt,
      y: 4.6pt,
    ),
    stroke: none,
    ..if header.len() > 0 { (table.header(..header),) },
    ..part.rows.map(row => row.zip(columns).map(pair => body(..pair))).flatten(),
    ..if part.rows.len() == 0 { (table.cell(colspan: columns.len(), text(fill: soft)[No rows.]),) },
    ..if caption != "" {
      (table.footer(across(pad(top: 7pt, text(size: 8.2pt, fill: soft, caption)))),)
    },
  )
}

// Moves to the next page unless this much of the present one is left.
#let needs(height, above) = {
  block(height: height, breakable: false, above: above, below: 0pt)
  v(-height)
}

#let banner(name, inset, body) = block(
  width: 100%, inset: inset, fill: tone(name).lighten(91%), stroke: (left: 2.5pt + tone(name)), body,
)

// Labels, values and notes are rows of one grid, so that values line up however the labels wrap.
#let key-figures(figures, across) = block(breakable: false, spacing: 7pt, grid(
  columns: (1fr,) * across,
  column-gutter: 7pt,
  inset: (x, y) => (x: 9pt, top: if y == 0 { 9pt } else { 3pt }, bottom: if y == 2 { 8pt } else { 3pt }),
  fill: (x, y) => if x < figures.len() { wash },
  ..figures.enumerate().map(((x, figure)) => (
    text(size: 8.5pt, fill: soft, figure.label),
    { set par(leading: 5pt); set text(size: figure.size * 1pt, weight: "bold"); cell(figure.value, small: 8pt) },
    text(size: 8pt, fill: soft, figure.note),
  ).enumerate().map(((y, body)) => grid.cell(x: x, y: y, body))).flatten(),
))

#let draw(item, outlined: false) = {
  let kind = item.kind
  let sticky = item.at("sticky", default: false)
  if sticky and kind != "chart" {
    block(sticky: true, draw(item + (sticky: false)))
  } else if kind == "aside" {
    show heading: set text(size: 9.2pt)
    show heading: set block(above: 15pt, below: 7pt)
    set text(size: 8.7pt, fill: soft.darken(20%))
    heading(level: item.level, outlined: outlined, bookmarked: true, item.text)
    for part in item.blocks { draw(part) }
  } else if kind == "heading" {
    heading(level: item.level, outlined: outlined, bookmarked: true, item.text)
  } else if kind == "finding" {
    block(text(size: 1.15em, item.text))
  } else if kind == "body" {
    par(item.text)
  } else if kind == "caption" {
    caption(item.text)
  } else if kind == "comment" {
    block(width: 100%, inset: (left: 10pt, y: 3pt), stroke: (left: 1.5pt + accent), emph(item.text))
  } else if kind == "sign-off" {
    let label(words) = text(size: 8pt, fill: soft, words)
    let blanks = item.columns.slice(1).map(name => grid.cell(stroke: (top: 0.5pt + ink), label(name)))
    block(breakable: false, for role in item.roles {
      block(above: 1.4em, below: 28pt, strong(role))
      grid(columns: (3fr, 3fr, 1.6fr), column-gutter: 16pt, inset: (top: 4pt), ..blanks)
    })
  } else if kind == "code" {
    set text(font: ("DejaVu Sans Mono", ..report.fonts), size: 7.5pt)
    block(width: 100%, inset: 8pt, fill: wash, item.text)
  } else if kind == "bullets" {
    list(..item.items)
  } else if kind == "verdict" {
    block(breakable: item.text.len() > 1500, banner(item.status.tone, 12pt, {
      block(below: 0.9em, text(size: 1.4em, weight: "bold", cell(item.status)))
      text(size: 1.08em, item.text)
    }))
  } else if kind == "notice" {
    block(breakable: item.text.len() > 1500, spacing: 0.8em, banner(item.tone, (x: 9pt, y: 7pt), {
      text(size: 0.92em)[#strong(item.word + ".") #item.text]
    }))
  } else if kind == "figures" {
    block(for figures in item.figures.chunks(item.across) { key-figures(figures, item.across) })
  } else if kind == "table" {
    for (index, part) in item.parts.enumerate() {
      let last = index == item.parts.len() - 1
      let short = part.rows.len() <= 8 and part.rows.flatten().map(value => value.text.len()).sum(default: 0) < 900
      if not short { needs(110pt, 1.6em) }
      block(breakable: not short, above: if short { 1.6em } else { 0pt }, below: 1.4em, {
        grid-of(part, title(item, index), if last { item.caption } else { "" })
      })
    }
  } else if kind == "chart" {
    for (index, picture) in item.parts.enumerate() {
      let last = index == item.parts.len() - 1
      block(breakable: false, sticky: sticky and last, above: 1.6em, below: 1.4em, {
        block(below: 0.75em, title(item, index))
        image(bytes(picture), format: "svg", width: 100%, alt: item.title)
        if last { caption(item.caption) }
      })
    }
  }
}

#let opening = {
  let titles = {
    block(below: 11pt, text(size: 23pt, weight: "bold", fill: accent, report.title))
    block(above: 0pt, text(size: 11pt, fill: soft, report.subtitle))
  }
  block(below: 22pt, if report.logo == none { titles } else {
    let logo = image(bytes(report.logo), format: "png", width: 120pt, height: 40pt, fit: "contain", alt: "Logo")
    grid(columns: (1fr, auto), column-gutter: 16pt, titles, logo)
  })
  show heading.where(level: 1): set text(size: 13pt)
  for section in report.sections.slice(0, calc.min(1, report.sections.len())) {
    heading(section.title)
    for item in section.blocks { draw(item) }
  }
}

// Shrinks to fit the page. What would become too small to read runs on instead.
#let one-page(body) = context {
  let width = (report.page.width - 2 * report.page.x) * 1pt
  let height = (report.page.height - 2 * report.page.y) * 1pt
  let fits(size) = measure(body, width: width / size).height * size <= height
  let size = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65).find(fits)
  if size == none { body } else {
    place(scale(size * 100%, origin: top + left, box(width: width / size, height: height / size, body)))
  }
}

#if report.cover and report.sections.len() > 1 {
  one-page(opening)
  pagebreak()
  heading(outlined: false, bookmarked: true)[Contents]
  {
    set text(size: 9.2pt)
    outline(title: none, depth: 2, indent: 1.2em)
  }
  pagebreak()
} else { opening }

#for section in report.sections.slice(calc.min(1, report.sections.len())) {
  needs(if report.cover { 30% } else { 18% }, 3.4em)
  heading(section.title)
  for item in section.blocks { draw(item, outlined: section.listed) }
}
