#!/usr/bin/env bash
# describe.sh SOURCE BUILD FOLDER
# Writes what compiled programs rely on into FOLDER, as exports.txt and layout.txt.
set -euo pipefail
export LC_ALL=C

source_dir=${1:?} build_dir=${2:?} folder=${3:?}
library=$build_dir/.libs/libhalyard.so
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A name stands for its profiling twin too. A variable's size counts, as programs hold a copy.
describe_exports() {
    readelf -d "$library" | sed -n 's/.*soname: \[\(.*\)\]/library \1/p'
    readelf --dyn-syms --wide "$library" | awk '
        $1 ~ /^[0-9]+:$/ && $5 != "LOCAL" && !/ (UND|ABS) / {
            names[$NF] = $4 == "FUNC" ? "" : " of " $3 " bytes"
        }
        END {
            for (name in names)
                if (name !~ /^p/ || !(substr(name, 2) in names))
                    print name names[name] (("p" name) in names ? " with twin" : "")
        }' | sort
}

describe_layout() {
    local device_headers=$source_dir/device/include/halyard/device

    printf '#include <%s>\n' shmemx.h halyard/{inline.h,device/{layout,collective,queue}.h} >"$scratch/all.c"
    "$build_dir/bin/oshcc" -g -fno-eliminate-unused-debug-types -c "$scratch/all.c" -o "$scratch/all.o"
    readelf --debug-dump=info "$scratch/all.o" | awk -f "$source_dir/tests/packaging/layout.awk"
    "$build_dir/bin/oshcc" -E -dM "$scratch/all.c" |
        sed -En 's/^#define (_?SHMEMX?_\w+|HALYARD_INTERFACE|HALYARD_LAYOUT_VERSION) (.+)/macro \1 = \2/p'
    # C cannot read these headers. Some of their numbers are agreed between kernels.
    grep -hE '^ *enum .*\};' "$device_headers"/*.cuh | grep -oE '\w+ = [^,}]*[^,} ]' | sed 's/^/kernel /'
}

describe_exports >"$scratch/exports.txt"
describe_layout | sort >"$scratch/layout.txt"
cp "$scratch"/{exports,layout}.txt "$folder"
