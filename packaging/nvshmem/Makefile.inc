# The folder that NVSHMEM's users name as NVSHMEM_HOME, in the build tree and in the prefix. Each
# of its libraries leads to libhalyard.so.

nvshmem_folder = halyard/nvshmem
nvshmem_cmake = packaging/nvshmem/NVSHMEMConfig.cmake packaging/nvshmem/NVSHMEMConfigVersion.cmake
EXTRA_DIST += packaging/nvshmem/lay_out.sh $(nvshmem_cmake)

# $(call lay_out_nvshmem,link or copy,NVSHMEM's prefix,the way from its lib to libhalyard's folder)
lay_out_nvshmem = test $(enable_shared) = no || CC='$(CC)' AR='$(AR)' STRIP='$(STRIP)' \
	bash $(srcdir)/packaging/nvshmem/lay_out.sh $(1) '$(2)' \
	$(3)/$$($(SED) -n "s/^dlname='\(.*\)'/\1/p" libhalyard.la) \
	$(addprefix $(abspath $(srcdir))/,$(public_headers) $(nvshmem_cmake))

.PHONY: nvshmem-prefix uninstall-nvshmem
all-local: nvshmem-prefix
nvshmem-prefix: lib/nvshmem.stamp
lib/nvshmem.stamp: packaging/nvshmem/lay_out.sh Makefile libhalyard.la
	$(AM_V_GEN)$(call lay_out_nvshmem,link,lib/$(nvshmem_folder),../../../../.libs)
	@$(MKDIR_P) $(@D) && touch $@
clean-local:
	rm -rf lib/halyard lib/nvshmem.stamp

install-data-local:
	@$(call lay_out_nvshmem,copy,$(DESTDIR)$(libdir)/$(nvshmem_folder),../../..)
uninstall-nvshmem:
	rm -rf '$(DESTDIR)$(libdir)/$(nvshmem_folder)'
