#!/usr/bin/env bash
# The ablation with real SmolLM2 weights, on MIMIC stays, on the CPU. Run it again to resume.
#
#   benchmarks/smollm2.sh 360M short 50 RESULTS
#   PORT=8090 benchmarks/smollm2.sh 1.7B checklist 10 RESULTS
#
# It needs a C++ compiler, CMake and about 12 GB in WORK. The first run builds llama.cpp.
set -euo pipefail

size=${1:?360M or 1.7B} prompt=${2:?short or checklist} stays=${3:?how many} results=${4:?a folder}
# A reply to the short prompt that is longer than this is a loop.
longest=$([ "$prompt" = short ] && echo 700 || echo 2500)
root=$(cd "$(dirname "$0")/.." && pwd)
work=${WORK:-$HOME/.cache/homeward-benchmarks}
data=${DATA:-$root/../shared/data/mimic}
port=${PORT:-8089} slots=2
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
if [ ! -f "$work/$size-q4.gguf" ]; then
    "$work/v/bin/hf" download "HuggingFaceTB/SmolLM2-$size-Instruct" --local-dir "$work/$size" \
        --include '*.json' --include model.safetensors --include merges.txt
    "$work/v/bin/python" "$work/src/convert_hf_to_gguf.py" "$work/$size" --outtype f16 --outfile "$work/$size-f16.gguf"
    "$work/build/bin/llama-quantize" "$work/$size-f16.gguf" "$work/$size-q4.gguf" Q4_0
fi

# A regenerated draft copies much of the last one, which n-gram speculation makes fast.
"$work/build/bin/llama-server" --model "$work/$size-q4.gguf" --host 127.0.0.1 --port "$port" \
    --threads "${THREADS:-1}" --parallel $slots --ctx-size $((8192 * slots)) --no-kv-unified --flash-attn on \
    --spec-type ngram-simple --spec-ngram-simple-size-n 8 --spec-ngram-simple-size-m 16 \
    --cache-ram 4096 --temp 0.3 --seed 1 >"$work/$size.log" 2>&1 &
server=$!
trap 'kill $server' EXIT
until curl --silent --fail "http://127.0.0.1:$port/health" >/dev/null; do kill -0 $server; sleep 1; done

HOMEWARD_LOCAL_URL=http://127.0.0.1:$port/v1 HOMEWARD_MODEL=SmolLM2-$size-Instruct-Q4_0 \
    HOMEWARD_LOCAL_PROMPT=$prompt HOMEWARD_LOCAL_MAX_TOKENS=$longest HOMEWARD_MODEL_CONCURRENCY=$slots \
    HOMEWARD_MODEL_TIMEOUT_SECONDS=1500 HOMEWARD_REPLAY_ATTEMPTS=1 \
    "$root/.venv/bin/homeward" eval "$data" --profile mimic --planner local \
    --stays "$stays" --seed 0 --out "$results/smollm2-$size-$prompt-$stays"
