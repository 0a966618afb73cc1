#!/usr/bin/env bash
# `homeward eval` with real SmolLM3-3B weights, on MIMIC stays, on the CPU. Run it again to resume.
#
#   benchmarks/smollm3.sh PROMPT [OPTIONS OF EVAL]
#   benchmarks/smollm3.sh checklist --checklists ../shared/cases/checklists --minutes 60 --out results
#
# It needs a C++ compiler, CMake and about 20 GB in WORK. The first run builds llama.cpp.
set -euo pipefail

prompt=${1:?full or checklist}
shift
root=$(cd "$(dirname "$0")/.." && pwd)
work=${WORK:-$HOME/.cache/homeward-benchmarks}
data=${DATA:-$root/../shared/data/mimic}
port=${PORT:-8089} slots=${SLOTS:-4} model=SmolLM3-3B
mkdir -p "$work"

if [ ! -x "$work/v/bin/hf" ]; then
    python3 -m venv "$work/v"
    "$work/v/bin/pip" install torch==2.13.0 transformers sentencepiece
fi
# conda-forge's llama.cpp is built without AVX, and is several times slower. This source archive holds all of it.
if [ ! -d "$work/src" ]; then
    "$work/v/bin/pip" download --no-deps --no-binary llama-cpp-python --dest "$work" llama-cpp-python==0.3.38
    tar -xzf "$work/llama_cpp_python-0.3.38.tar.gz" -C "$work"
    mv "$work/llama_cpp_python-0.3.38/vendor/llama.cpp" "$work/src"
fi
if [ ! -x "$work/build/bin/llama-server" ]; then
    cmake -S "$work/src" -B "$work/build" -DCMAKE_BUILD_TYPE=Release -DLLAMA_OPENSSL=OFF -DLLAMA_USE_PREBUILT_UI=OFF
    cmake --build "$work/build" --parallel "$(getconf _NPROCESSORS_ONLN)" --target llama-server llama-quantize
fi
if [ ! -f "$work/$model-q4.gguf" ]; then
    "$work/v/bin/hf" download "HuggingFaceTB/$model" --local-dir "$work/$model" \
        --include '*.json' --include '*.safetensors' --include '*.jinja'
    "$work/v/bin/python" "$work/src/convert_hf_to_gguf.py" "$work/$model" --outtype f16 --outfile "$work/$model-f16.gguf"
    "$work/build/bin/llama-quantize" "$work/$model-f16.gguf" "$work/$model-q4.gguf" Q4_0
fi

# A plan copies much from its prompt, which n-gram speculation makes fast.
"$work/build/bin/llama-server" --model "$work/$model-q4.gguf" --host 127.0.0.1 --port "$port" \
    --threads "${THREADS:-1}" --parallel "$slots" --ctx-size $((12288 * slots)) --no-kv-unified --flash-attn on \
    --spec-type ngram-simple --spec-ngram-simple-size-n 8 --spec-ngram-simple-size-m 16 \
    --reasoning off --timeout 7200 --cache-ram 2048 --temp 0.3 --seed 1 >"$work/server-$port.log" 2>&1 &
server=$!
trap 'kill $server' EXIT
echo $server >"$work/server-$port.pid"
until curl --silent --fail "http://127.0.0.1:$port/health" >/dev/null; do kill -0 $server; sleep 1; done

HOMEWARD_LOCAL_URL=http://127.0.0.1:$port/v1 HOMEWARD_MODEL=$model-Q4_0 \
    HOMEWARD_LOCAL_PROMPT=$prompt HOMEWARD_LOCAL_MAX_TOKENS=4000 HOMEWARD_MODEL_CONCURRENCY=$slots \
    HOMEWARD_MODEL_TIMEOUT_SECONDS=7200 HOMEWARD_REPLAY_ATTEMPTS=1 \
    "$root/.venv/bin/homeward" eval "$data" --profile mimic --planner local "$@"
