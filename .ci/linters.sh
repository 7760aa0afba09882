# shellcheck shell=bash
# Installs the linters, and puts them in reach. Source it from the root of the checkout.

linters=${XDG_CACHE_HOME:-$HOME/.cache}/weir-lab/linters
from_pypi=(py-rattler ruff mypy --requirement examples/python/requirements.txt)
from_conda=(actionlint cargo-deny shellcheck golangci-lint)
from_npm=(eslint @eslint/js globals typescript @types/node)
command -v npm >/dev/null || from_conda+=(nodejs)
command -v go >/dev/null || from_conda+=(go-nocgo)
command -v mvn >/dev/null || from_conda+=(maven openjdk=17)
wanted="${from_pypi[*]} ${from_conda[*]} ${from_npm[*]} $(<examples/python/requirements.txt)"
if [[ $(cat "$linters/.complete" 2>/dev/null) != "$wanted" ]]; then
  rm -rf "$linters"
  python3 -m venv "$linters/python"
  "$linters/python/bin/pip" install --quiet "${from_pypi[@]}"
  "$linters/python/bin/python" tests/lab/conda_install.py "$linters/conda" "${from_conda[@]}"
  PATH=$PATH:$linters/conda/bin npm install --silent --prefix "$linters/node" "${from_npm[@]}"
  cat >"$linters/node/eslint.config.mjs" <<'END'
import js from "@eslint/js";
import globals from "globals";
export default [js.configs.recommended, { languageOptions: { globals: globals.node } }];
END
  echo "$wanted" >"$linters/.complete"
fi
PATH=$PATH:$linters/conda/bin:$linters/node/node_modules/.bin
