-- A browser may break a line after a formula, and leave its comma or full stop on the next.
function Inlines(inlines)
  for i = #inlines - 1, 1, -1 do
    local formula, after = inlines[i], inlines[i + 1]
    local inline = formula.t == "Math" and formula.mathtype == "InlineMath"
    if inline and after.t == "Str" and after.text:match("^%p") then
      inlines[i] = pandoc.Span({ formula, after }, { class = "unbroken" })
      inlines:remove(i + 1)
    end
  end
  return inlines
end

-- MathML sets "log p" with no space, and in a text font a capital upsilon looks like Y.
function Math(formula)
  formula.text = formula.text:gsub("\\log (%a)", "\\log\\,%1"):gsub("Υ", "ϒ")
  return formula
end
