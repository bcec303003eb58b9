#!/usr/bin/env bash
# conda.sh PREFIX PACKAGE... installs programs from conda-forge into a folder of their own, without root.
set -euo pipefail
conda=$(command -v micromamba mamba conda | head -n 1 || true)
if [[ -z $conda ]]; then
  echo "Cannot install ${*:2}. Put micromamba (one file, no root; see 'Micromamba Installation' in Mamba's manual)," >&2
  echo "mamba or conda on PATH, and run this again." >&2
  exit 1
fi
"$conda" create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
