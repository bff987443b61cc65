#!/bin/sh
# Quarto runs this before a render, so that a clone that is not set up says what to do.

stop() {
    printf '\n%s\n%s\n\n    make paper\n\n%s\n%s\n\n' "$1" "From the top of the clone, run" \
        'It installs all that is needed and renders. After that, `. .venv/bin/activate`' \
        'lets you call `quarto render paper` yourself.' >&2
    exit 1
}

version=$("$QUARTO_BIN_PATH/quarto" --version)
echo "$version" | awk -F. '{ exit 100 * $1 + $2 < 109 }' ||
    stop "The paper needs Quarto 1.9 or later, and this is $version."

cd paper # from the top of the clone, the source folder would pass for an installed package
"${QUARTO_PYTHON:-python3}" -c 'import simsupport, ipykernel, nbclient, yaml' 2>/dev/null ||
    stop "The paper needs the package simsupport, and Quarto's Python does not have it."
