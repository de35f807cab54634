# Installing and packaging. build/ is laid out as an install, so both only copy it.
PREFIX ?= /usr/local
PACKAGE := hpcprof-$(VERSION)

.PHONY: tree install uninstall dist deb setup demo

STAGING_EDITS.in := -e 's/@VERSION@/$(VERSION)/'
STAGING_EDITS.md := -e 's|(\.\./\.\./formats/|(formats/|g; s|(\.\./share/doc/|(../|g'

# staged DESTINATION, SOURCE: copies a text file into the tree, with the edits for its suffix.
define staged
tree: $(BUILD)/$(1)
$(BUILD)/$(1): $(2) GNUmakefile
	@mkdir -p $$(@D)
	@$(if $(STAGING_EDITS$(suffix $(2))),sed $(STAGING_EDITS$(suffix $(2))),cat) $$< >$$@
endef

DOC_DIR := share/doc/hpcprof
$(foreach file,$(wildcard share/doc/*.*),$(eval $(call staged,$(DOC_DIR)/$(notdir $(file)),$(file))))
$(foreach file,$(shell find formats INSTALL -type f),$(eval $(call staged,$(DOC_DIR)/$(file),$(file))))
$(foreach file,$(shell find share/examples -type f),\
	$(eval $(call staged,$(file:share/%=share/hpcprof/%),$(file))))
$(eval $(call staged,lib/pkgconfig/hpcprof.pc,share/packaging/hpcprof.pc.in))
$(eval $(call staged,share/modulefiles/hpcprof/$(VERSION),share/packaging/modulefile.in))
$(eval $(call staged,share/bash-completion/completions/hpcprof,completions/hpcprof.bash))
$(eval $(call staged,share/zsh/site-functions/_hpcprof,completions/_hpcprof))
$(eval $(call staged,share/fish/vendor_completions.d/hpcprof.fish,completions/hpcprof.fish))

tree: all manual
test: tree

# Through the environment, a path reaches the script whatever characters it has.
install uninstall: export TARGET_DIR = $(DESTDIR)$(PREFIX)
install uninstall: tree
	@share/packaging/install $@ $(BUILD) "$$TARGET_DIR"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=$(PACKAGE)/ -o $(BUILD)/$(PACKAGE).tar.gz HEAD

deb: tree
	share/packaging/deb $(BUILD) $(VERSION)

setup:
	@share/packaging/setup $(MAKECMDGOALS)

# What setup installs must be there before anything else is made.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

demo: all
	@share/packaging/demo $(abspath $(BUILD))
