#!/usr/bin/env bash
# lay_out.sh link|copy FOLDER LIBRARY FILE...
# Makes FOLDER look like a prefix of NVSHMEM, from Halyard's headers and the CMake package's files.
# LIBRARY is the path from FOLDER/lib to the shared library, under its soname.
# It runs in the build folder, with $CC, $AR and $STRIP set.
set -euo pipefail
umask 022

method=${1:?} folder=${2:?} library=${3:?}
shift 3

# place FILE NAME...
place() {
    local name
    for name in "${@:2}"; do
        [[ -d $folder/${name%/*} ]] || mkdir -p "$folder/${name%/*}"
        if [[ $method == link ]]; then
            ln -s "$1" "$folder/$name"
        else
            install -m 644 "$1" "$folder/$name"
        fi
    done
}

rm -rf "$folder"
for file; do
    case $file in
    *.cmake) place "$file" "lib/cmake/nvshmem/${file##*/}" ;;
    */compat/nvshmem.h) place "$file" include/nvshmem{,_host}.h include/{host,c_api}/nvshmem{,x}_{,coll_}api.h ;;
    */compat/*) place "$file" "include/${file##*/}" ;;
    */nvshmem/version.h) place "$file" include/{halyard/nvshmem/,{non_abi,c_api}/nvshmem_}version.h ;;
    *) place "$file" "include/${file##*/include/}" ;;
    esac
done

soname=${library##*/}
ln -s "$library" "$folder/lib/$soname"
ln -s "$soname" "$folder/lib/libnvshmem_host.so"
ln -s "$soname" "$folder/lib/libnvshmem.so"

# nvlink takes only real archives. The device code is all in the headers, so its archive has an empty
# object. The other holds the shared library, which GNU ld links as such. So a process has one copy
# of Halyard, however its parts were linked.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
${CC:?} -c -x c /dev/null -o "$scratch/empty.o"
${STRIP:?} --strip-debug -o "$scratch/$soname" ".libs/$soname"
${AR:?} crs "$folder/lib/libnvshmem_device.a" "$scratch/empty.o"
$AR crs "$folder/lib/libnvshmem.a" "$scratch/$soname"
