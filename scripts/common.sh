# Shared by the scripts beside it, which source it. It installs only what is missing.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gridstep
export PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
# Under RUST_BACKTRACE, the kernel compiler spends a third of its time on traces of errors that it handles.
export RUST_LIB_BACKTRACE=0

# All backends, and both of CUDA's compilers.
features=${GRIDSTEP_FEATURES:-cpu,wgpu,cuda,cuda-nvrtc}
build=(--locked --workspace --exclude gridstep-burn --features "$features")
# One set of packages and features for all checks, so that they share what they compile.
checked=(--locked --workspace --features "$features,flex,mpi,netcdf,petgraph")

say() {
    printf '== %s\n' "$*" >&2
}

# Takes a name and a command, which it runs beside the others that have been started, once a core is free.
# More at once would be slower, since the CPU backend's workers wait for each other.
started=()
start() {
    local log
    log=$(mktemp)
    while [ "$(jobs -rp | wc -l)" -ge "$(nproc)" ]; do sleep 1; done
    say "starting $1"
    (
        SECONDS=0
        "${@:2}"
        times >"$log.times"
        awk -F'[ms ]' -v wall=$SECONDS '{ cpu += 60 * ($1 + $4) + $2 + $5 }
            END { printf "%d s, with %d s of CPU", wall, cpu }' "$log.times" >"$log.passed"
    ) >"$log" 2>&1 &
    started+=("$! $log $1")
}

# Waits for those commands, prints their output, and then how each has ended.
finish() {
    local job process log name summary=() status=0
    for job in "${started[@]}"; do
        read -r process log name <<<"$job"
        say "$name"
        tail -n +1 -f --pid "$process" "$log"
        if [ -s "$log.passed" ]; then
            summary+=("passed in $(<"$log.passed"): $name")
        else
            summary+=("FAILED: $name")
            status=1
        fi
        rm -f "$log" "$log".{passed,times}
    done
    wait
    printf '== %s\n' "${summary[@]}"
    return $status
}

install_packages() {
    local missing=() package root_only=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "installing Debian packages: ${missing[*]}"
    [ "$(id -u)" = 0 ] || root_only=(sudo)
    # Scripts may run side by side, and apt would refuse the second.
    "${root_only[@]}" flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive \
        sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends "$@"' sh "${missing[@]}" >&2
}

# Takes a folder, and the packages of conda-forge that it is to hold.
install_conda() {
    local folder=$1 micromamba=micromamba platform=linux-64
    shift
    [ ! -e "$folder/.installed" ] || return 0
    say "installing from conda-forge: $*"
    mkdir -p "$cache"
    if ! command -v micromamba >/dev/null; then
        install_packages bzip2
        [ "$(uname -m)" = x86_64 ] || platform=linux-$(uname -m)
        micromamba=$cache/bin/micromamba
        [ -x "$micromamba" ] ||
            curl -fsSL "https://micro.mamba.pm/api/micromamba/$platform/latest" | tar -xj -C "$cache" bin/micromamba
    fi
    flock "$cache" "$micromamba" create -y -q -p "$folder" --override-channels -c conda-forge "$@" >&2
    touch "$folder/.installed"
}

# CubeCL's build downloads LLVM from GitHub unless it finds a folder marked as installed.
# This makes such a folder that points at Debian's LLVM, and leaves one that is there alone.
provide_llvm() {
    local version folder
    version=$(grep -A1 '^name = "tracel-llvm-bundler"' "$root/Cargo.lock" | sed -n 's/^version = "\(.*\)"/\1/p')
    folder=${XDG_DATA_HOME:-$HOME/.local/share}/tracel/tracel-llvm-$version
    if [ -e "$folder/.tracel-llvm-installed" ] && [ -d "$folder/lib" ]; then
        return
    fi
    install_packages llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev
    if [ ! -e "$folder/.tracel-llvm-installed" ]; then
        say "pointing CubeCL at Debian's LLVM, in $folder"
        install -D "$root/scripts/llvm-config" "$folder/bin/llvm-config"
        touch "$folder/.tracel-llvm-installed"
    fi
}

prepare_build() {
    install_packages build-essential ca-certificates curl libvulkan1
    if ! command -v cargo >/dev/null; then
        say "installing Rust with rustup"
        curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
    fi
    case ,$features, in *,cpu,* | *,cuda,*) provide_llvm ;; esac
}

# What the mpi and netcdf features need.
prepare_checks() {
    install_packages libclang-dev libnetcdf-dev libopenmpi-dev openmpi-bin pkg-config
}

# Takes a checkout, a folder for the one wheel, and options of maturin.
build_wheel() {
    prepare_build
    if [ ! -x "$cache/maturin/bin/maturin" ]; then
        install_packages python3-venv
        python3 -m venv "$cache/maturin"
        "$cache/maturin/bin/pip" install -q --disable-pip-version-check 'maturin[patchelf]>=1.9.4,<2'
    fi
    rm -f "$2"/gridstep-*.whl
    (cd "$1/python" && PATH=$PATH:$cache/maturin/bin "$cache/maturin/bin/maturin" build --out "$2" "${@:3}")
}

# The environment of the Python package's tests and lints. PyPI's PyTorch would bring gigabytes of CUDA.
python=$cache/python-3.13/bin
prepare_python() {
    install_conda "${python%/bin}" python=3.13 pip pytorch-cpu
    local tools=(biopython cuda-pathfinder hypothesis jax mypy parasail pytest pytest-timeout ruff scipy scipy-stubs)
    ! grep -qsxF "${tools[*]}" "$python/../.has-tools" || return 0
    "$python/pip" install -q --root-user-action ignore "${tools[@]}"
    echo "${tools[*]}" >"$python/../.has-tools"
}
