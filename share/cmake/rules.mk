# The package that find_package(hpcprof) looks for. It finds the rest relative to itself.
CMAKE_PACKAGE := $(BUILD)/lib/cmake/hpcprof

all: $(CMAKE_PACKAGE)/hpcprofConfig.cmake $(CMAKE_PACKAGE)/hpcprofConfigVersion.cmake

$(CMAKE_PACKAGE)/hpcprofConfig.cmake: share/cmake/hpcprofConfig.cmake
	install -D -m 644 $< $@

$(CMAKE_PACKAGE)/hpcprofConfigVersion.cmake: share/cmake/hpcprofConfigVersion.cmake.in GNUmakefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@
