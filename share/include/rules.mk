# The API for programs: a header, and the sources of the Fortran and Python modules.
API_FILES := $(addprefix $(BUILD)/include/,hpcprof.h hpcprof.f90 hpcprof.py)

all: $(API_FILES)

$(API_FILES): $(BUILD)/include/%: share/include/%
	install -D -m 644 $< $@
