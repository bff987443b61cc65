#!/bin/sh
# Provides .venv/bin/quarto: the one on PATH if it is 1.9 or later, else conda-forge's, else its
# makers' quarto-cli.
set -eu

# Writes a launcher that binds Quarto to this environment's Python, then runs the given lines.
launcher() {
    printf '%s\n' '#!/bin/sh' "export QUARTO_PYTHON=\"$PWD/.venv/bin/python\"" "$@" >.venv/bin/quarto
    chmod +x .venv/bin/quarto
}

rm -f .venv/bin/quarto
if quarto=$(command -v quarto) && "$quarto" --version | awk -F. '{ exit 100 * $1 + $2 < 109 }'; then
    launcher "exec \"$quarto\" \"\$@\""
elif scripts/conda-create.sh .tools/quarto 'quarto>=1.9,<2'; then
    # conda-forge's Quarto finds pandoc and typst through its environment's activation scripts.
    launcher "export CONDA_PREFIX=\"$PWD/.tools/quarto\"" \
        'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done' \
        'exec "$CONDA_PREFIX/bin/quarto" "$@"'
else
    echo "Installing Quarto from PyPI instead." >&2
    .venv/bin/python -m pip install --quiet 'quarto-cli>=1.9,<2'
fi
