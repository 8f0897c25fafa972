#!/usr/bin/env bash
# lay_out.sh link|copy FOLDER LIBRARY_FOLDER FILE...
# Makes FOLDER look like a prefix of NVSHMEM, from Halyard's headers and the CMake package's files.
# $shared_library is the library's soname, or is empty and leaves $static_libs to link as well.
set -euo pipefail
umask 022

method=${1:?} folder=${2:?} library_folder=${3:?}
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

# The archives are linker scripts, so that a process has one copy of the library however it links.
scripts=(libnvshmem_device.a libnvshmem.a)
if [[ ${shared_library-} ]]; then
    inputs="INPUT(\"$library_folder/$shared_library\")"
    [[ $method == link ]] && target=$library_folder || target=../../..
    ln -s "$target/$shared_library" "$folder/lib/$shared_library"
    ln -s "$shared_library" "$folder/lib/libnvshmem_host.so"
else
    scripts+=(libnvshmem_host.so)
    inputs="INPUT(\"$library_folder/libhalyard.a\")"
    for option in ${static_libs-} -lm; do
        case $option in
        -L*) inputs+=" SEARCH_DIR(\"${option#-L}\")" ;;
        -l*) inputs+=" INPUT($option)" ;;
        esac
    done
fi
for script in "${scripts[@]}"; do echo "$inputs" >"$folder/lib/$script"; done
