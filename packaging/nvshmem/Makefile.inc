# The folder that NVSHMEM's users name as NVSHMEM_HOME, in the build tree and in the prefix. Its
# libraries are all libhalyard under other names.

nvshmem_folder = halyard/nvshmem
nvshmem_cmake = packaging/nvshmem/NVSHMEMConfig.cmake packaging/nvshmem/NVSHMEMConfigVersion.cmake
EXTRA_DIST += packaging/nvshmem/lay_out.sh $(nvshmem_cmake)

# $(call lay_out_nvshmem,link or copy,NVSHMEM's prefix,folder of libhalyard)
lay_out_nvshmem = shared_library='$(if $(filter yes,$(enable_shared)),$(soname))' \
	static_libs='$(static_libs)' bash $(srcdir)/packaging/nvshmem/lay_out.sh $(1) '$(2)' '$(3)' \
	$(addprefix $(abspath $(srcdir))/,$(public_headers) $(nvshmem_cmake))
soname = $(shell $(SED) -n "s/^dlname='\(.*\)'/\1/p" libhalyard.la)

.PHONY: nvshmem-prefix uninstall-nvshmem
all-local nvshmem-prefix: lib/$(nvshmem_folder)/lib/libnvshmem.a
lib/$(nvshmem_folder)/lib/libnvshmem.a: packaging/nvshmem/lay_out.sh Makefile | libhalyard.la
	$(AM_V_GEN)$(call lay_out_nvshmem,link,lib/$(nvshmem_folder),$(abs_builddir)/.libs)
clean-local:
	rm -rf lib/halyard

install-data-local:
	$(call lay_out_nvshmem,copy,$(DESTDIR)$(libdir)/$(nvshmem_folder),$(libdir))
uninstall-nvshmem:
	rm -rf '$(DESTDIR)$(libdir)/$(nvshmem_folder)'
