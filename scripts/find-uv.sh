# Sets UV to a uv program. Where there is none on PATH, pip fetches one into the given folder.
find_uv() {
  UV=$(command -v uv || true)
  if [ -z "$UV" ] || ! "$UV" --version >/dev/null 2>&1; then
    UV="$1/bin/uv"
    [ -x "$UV" ] || PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --upgrade --target "$1" uv
  fi
  export UV
}
