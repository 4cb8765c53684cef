#!/bin/sh
# usage: environment.sh FOLDER [PYTHON...]
#
# Sees that FOLDER is a Python environment with pip, in which hookd can be installed. One that works
# is left as it is, because agents may be calling into it.
set -eu
folder=$1
shift

NEW_ENOUGH='import sys; sys.exit(sys.version_info < (3, 11))'

can_make_one() {
    "$@" -c "import ensurepip, ssl, venv; $NEW_ENOUGH" 2>/dev/null
}

# A Mac's own python3 is 3.9, and a newer one is often not on the PATH.
find_python() {
    can_make_one python3 && echo python3 && return
    uv_pythons=${UV_PYTHON_INSTALL_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/uv/python}
    IFS=:
    for place in $PATH "${HOMEBREW_PREFIX:-/opt/homebrew}/bin" \
        /Library/Frameworks/Python.framework/Versions/*/bin \
        "${PYENV_ROOT:-$HOME/.pyenv}"/versions/*/bin "$uv_pythons"/*/bin; do
        for python in "$place"/python3.[1-9][0-9]; do
            can_make_one "$python" && echo "$python" && return
        done
    done
    return 1
}

give_up() {
    cat >&2 <<EOF
hookd needs Python 3.11 or later, with its venv and ssl modules, and $1.
Get one in any of these ways, then run make again:
  brew install python
  uv python install 3.13
  sudo apt install python3-venv
  the installer at https://www.python.org/downloads/
To choose one yourself: make PYTHON=/path/to/python3
EOF
    exit 1
}

version_of() {
    "$@" -c 'import sys; print("%d.%d" % sys.version_info[:2])'
}

if [ $# -gt 0 ]; then
    "$@" -c "$NEW_ENOUGH" 2>/dev/null || give_up "\`$*\` is not one"
fi

if [ -f "$folder/pyvenv.cfg" ] && "$folder/bin/python" -c "$NEW_ENOUGH" 2>/dev/null; then
    kept=$(version_of "$folder/bin/python")
    if [ $# -gt 0 ] && [ "$kept" != "$(version_of "$@")" ]; then
        echo "$folder works, so it keeps Python $kept. For another, uninstall or clean first." >&2
    fi
else
    if [ $# -eq 0 ]; then
        found=$(find_python) || give_up "none was found"
        set -- "$found"
    fi
    can_make_one "$@" || give_up "\`$*\` lacks them"
    # venv would keep these links to an interpreter that is too old, or gone.
    [ ! -f "$folder/pyvenv.cfg" ] || rm -f "$folder"/bin/python "$folder"/bin/python3*
    "$@" -m venv --without-pip "$folder"
fi

if ! "$folder/bin/python" -m pip --version >/dev/null 2>&1; then
    # An interrupted try can leave the record of a pip that does not run.
    rm -rf "$folder"/lib/python*/site-packages/pip-*.dist-info
    "$folder/bin/python" -m ensurepip --default-pip >/dev/null
fi
