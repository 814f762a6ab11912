#!/usr/bin/env bash
# Install the peers that cannot share the project's environment into .peers.
set -euo pipefail

if [ ! -e .peers/python/ready ]; then
  "${PEER_PYTHON:-python3.12}" -m venv .peers/python ||
    { echo "fastabx needs Python 3.12 or later: set PEER_PYTHON to one." >&2; exit 1; }
  .peers/python/bin/python -m pip install --quiet fastabx==0.10.0 pomegranate==1.1.2
  touch .peers/python/ready
fi
if [ ! -e .peers/kaldi/bin ] && command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$PWD/.peers/kaldi" --channel conda-forge 'kaldi=*=cpu*'
fi
