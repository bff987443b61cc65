project:
  type: default
  pre-render: sh scripts/check-setup.sh
  render:
    - paper/paper.qmd

execute:
  echo: false
  warning: false
  daemon: false # a kernel kept alive would serve code that has since changed

toc: true
toc-depth: 2
number-sections: true
link-citations: true

# The formats are in paper/paper.qmd. Here an old Quarto would reject them before the check above ran.
