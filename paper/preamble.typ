// Tables in the style of booktabs.
#set table(inset: (x: 4pt, y: 3pt), stroke: (_, y) => if y == 0 { (top: 0.8pt) })
#set table.hline(stroke: 0.4pt)
#show table: set text(size: 9pt, number-width: "tabular")
#show table: set par(justify: false)
#show table: block.with(stroke: (bottom: 0.8pt))

#show figure: set block(spacing: 1.6em)
#show figure.caption: it => block(align(left, text(size: 9.5pt, it)))
#show heading: set block(above: 1.6em, below: 0.9em)
#show link: set text(fill: rgb("#0068a3"))

// Norms that grow to fit would touch the line above.
#show math.equation.where(block: false): set math.lr(size: 1em)

// Figures float, or a tall one would leave the rest of its page blank.
#show figure.where(kind: "quarto-float-fig"): set figure(placement: auto)
