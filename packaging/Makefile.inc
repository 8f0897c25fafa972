# What tells other builds where Halyard is: oshcc, and the files for pkg-config, CMake and the examples.

# $(call installed_name,TOOL), which --program-prefix and its kin change.
installed_name = $(shell echo '$(1)' | $(SED) '$(transform)')
truth = $(if $(filter-out no,$(1)),true,false)
static_libs = $(strip $(PMIX_LIBS) $(HWLOC_LIBS) $(LIBS) -lpthread)

# $(call fill_in,include folders,library folder,folder of NVSHMEM's names,the file's name for itself)
# An unchanged file keeps its time, so that nothing is compiled again.
fill_in = $(MKDIR_P) $(@D) && $(SED) \
	-e 's|[@]INCLUDE_DIRS@|$(1)|; s|[@]LIBRARY_DIR@|$(2)|; s|[@]COMPAT_DIR@|$(3)|; s|[@]NAME@|$(4)|' \
	-e 's|[@]VERSION@|$(VERSION)|; s|[@]PREFIX@|$(prefix)|; s|[@]CC@|$(CC)|; s|[@]CXX@|$(CXX)|' \
	-e 's|[@]LANGUAGE@|$(if $(filter %++,$@),c++,c)|' \
	-e 's|[@]OSHCC@|$(bindir)/$(call installed_name,oshcc)|' \
	-e 's|[@]OSHRUN@|$(bindir)/$(call installed_name,oshrun)|' \
	-e 's|[@]HAS_SHARED@|$(call truth,$(enable_shared))|; s|[@]HAS_STATIC@|$(call truth,$(enable_static))|' \
	-e 's|[@]HAS_CUDA@|$(call truth,$(NVCC))|; s|[@]HAS_UCX@|$(call truth,$(UCX_LIBRARY))|' \
	-e 's|[@]HAS_ZLIB@|$(call truth,$(ZLIB_LIBS))|; s|[@]STATIC_LIBS@|$(static_libs)|' \
	-e 's| [@]ALWAYS_LIBS@|$(if $(filter no,$(enable_shared)), $(static_libs))|' \
	-e 's|[@]NVCC@|$(NVCC)|; s|[@]CUDA_GENCODE@|$(CUDA_GENCODE)|' \
	-e 's|[@]CUDA_ARCHITECTURES@|$(CUDA_ARCHITECTURES)|; s|[@]CUSPARSE_LIBS@|$(CUSPARSE_LIBS)|' \
	-e 's|[@]CUDA_INCLUDE_DIR@|$(CUDA_INCLUDE_DIR)|; s|[@]CUDA_LIBRARY_DIR@|$(CUDA_LIBRARY_DIR)|' \
	$< >$@.new && { ! test -n '$(4)' || chmod +x $@.new; } && \
	{ cmp -s $@.new $@ && rm $@.new || mv -f $@.new $@; }
fill_in_for_prefix = $(call fill_in,$(includedir),$(libdir),$(compatincludedir),$(1))

# ---- In the build tree

# The names that other libraries have for oshc++.
cxx_aliases = oshCC oshcxx
noinst_SCRIPTS = bin/oshcc bin/oshc++ $(addprefix bin/,$(cxx_aliases))

bin/oshcc bin/oshc++: tools/oshcc.in Makefile
	$(AM_V_GEN)$(call fill_in,$(abspath $(srcdir)/include):$(abspath $(srcdir)/device/include),$(abs_builddir)/.libs,$(abspath $(srcdir)/include/compat),$(@F))
$(addprefix bin/,$(cxx_aliases)): | bin/oshc++
	$(AM_V_GEN)ln -sf oshc++ $@

# ---- In the prefix

bin_SCRIPTS = tools/oshcc tools/oshc++
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/halyard.pc packaging/halyard-nvshmem.pc
cmakedir = $(libdir)/cmake/Halyard
cmake_DATA = packaging/HalyardConfig.cmake packaging/HalyardConfigVersion.cmake
examplesdir = $(docdir)/examples
examples_DATA = packaging/examples/Makefile

# $(call sources,PATTERNS)
sources = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$(1))))
example_patterns = $(foreach suffix,c h cu cuh,examples/*.$(suffix) examples/*/*.$(suffix))
documents = $(call sources,docs/*.* docs/*/*.* $(example_patterns))
nobase_doc_DATA = CHANGELOG.md LICENSE README.md $(documents)

# Made anew each time, because `make install prefix=DIR` may name another place.
tools/oshcc tools/oshc++: tools/oshcc.in always
	$(AM_V_at)$(call fill_in_for_prefix,$(call installed_name,$(@F)))
$(pkgconfig_DATA) $(cmake_DATA): %: %.in always
	$(AM_V_at)$(fill_in_for_prefix)
$(examples_DATA): packaging/examples.mk.in always
	$(AM_V_at)$(fill_in_for_prefix)
.PHONY: always
always:

EXTRA_DIST += tools/oshcc.in packaging/examples.mk.in packaging/halyard.map \
	$(addsuffix .in,$(pkgconfig_DATA) $(cmake_DATA)) \
	packaging/spack/repo.yaml packaging/spack/packages/halyard/package.py
CLEANFILES += $(noinst_SCRIPTS) $(bin_SCRIPTS) $(pkgconfig_DATA) $(cmake_DATA) $(examples_DATA)

# $(call installed_paths,folder,TOOLS,suffix)
installed_paths = $(foreach tool,$(2),'$(DESTDIR)$(1)/$(call installed_name,$(tool))$(3)')
man_pages = $(basename $(notdir $(dist_man_MANS)))
program_links = $(call installed_paths,$(bindir),$(cxx_aliases))
man_links = $(call installed_paths,$(mandir)/man1,oshc++ $(cxx_aliases),.1)
renaming_in_pages = $(foreach tool,$(man_pages) oshc++ $(cxx_aliases),\
	-e 's/\<$(tool)\(\W\|$$\)/$(subst -,\\-,$(call installed_name,$(tool)))\1/g')

install-exec-hook:
	for link in $(program_links); do ln -sf '$(call installed_name,oshc++)' "$$link" || exit; done
install-data-hook:
	for link in $(man_links); do ln -sf '$(call installed_name,oshcc).1' "$$link" || exit; done
	$(SED) -i $(renaming_in_pages) $(call installed_paths,$(mandir)/man1,$(man_pages),.1)
uninstall-hook: uninstall-nvshmem
	rm -f $(program_links) $(man_links)

installcheck-local:
	$(call installed_paths,$(bindir),oshcc) $(CFLAGS) $(LDFLAGS) '$(examplesdir)/ring.c' -o installed-ring
	$(call installed_paths,$(bindir),oshrun) -n 2 ./installed-ring
CLEANFILES += installed-ring
