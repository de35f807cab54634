#include "symbols/die_name.h"

#include "base/memory.h"
#include "symbols/spelling.h"

enum { NAME_STEP_LIMIT = 2000 };

/* The steps bound the work on entries that refer to each other in a circle. */
struct speller {
	struct strbuf *out;
	int language, steps;
};

bool is_fortran(int language)
{
	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

bool is_cxx(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? 0 : number;
}

const char *die_symbol(Dwarf_Die *die)
{
	return die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
}

static bool follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr(die, attribute, &found), target);
}

/* Goes from a copy of a function to the entry that stands in its scope. */
static Dwarf_Die follow_all(Dwarf_Die *die, bool to_declaration)
{
	Dwarf_Die at = *die;

	for (int i = 0; i < DIE_DEPTH_LIMIT; i++)
		if (!follow(&at, DW_AT_abstract_origin, &at) &&
		    !(to_declaration && follow(&at, DW_AT_specification, &at)))
			break;
	return at;
}

/*
 * The nearest scope around an entry that is more than a block. Entries have no link to their
 * parent, but lie in order, so one descent finds it.
 */
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Die at, next;
	bool found = false;

	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	while (dwarf_child(&at, &at) == 0) {
		while (dwarf_siblingof(&at, &next) == 0 && next.addr <= die->addr)
			at = next;
		if (at.addr >= die->addr)
			return found;
		if (dwarf_tag(&at) != DW_TAG_lexical_block) {
			*scope = at;
			found = true;
		}
	}
	return false;
}

bool die_enclosing_function(Dwarf_Die *die, Dwarf_Die *function)
{
	Dwarf_Die origin = follow_all(die, true);

	return find_scope(&origin, function) && dwarf_tag(function) == DW_TAG_subprogram;
}

static void spell_function(struct speller *speller, Dwarf_Die *function);
static void spell_type(struct speller *speller, Dwarf_Die *owner, bool is_parameter);

static void spell_scoped(struct speller *speller, Dwarf_Die *die)
{
	Dwarf_Die declaration = follow_all(die, true), scope;
	const char *name = dwarf_diename(die);
	bool is_local = false;

	if (speller->steps++ < NAME_STEP_LIMIT && find_scope(&declaration, &scope)) {
		is_local = dwarf_tag(&scope) == DW_TAG_subprogram;
		if (is_local)
			spell_function(speller, &scope);
		else
			spell_scoped(speller, &scope);
		strbuf_add(speller->out, "::");
	}
	if (name)
		strbuf_add(speller->out, name);
	else if (dwarf_tag(die) == DW_TAG_namespace)
		strbuf_add(speller->out, "(anonymous namespace)");
	else
		strbuf_add(speller->out, is_local ? "{lambda}" : "{unnamed}");
}

static void spell_parameters(struct speller *speller, Dwarf_Die *function)
{
	Dwarf_Die child, type;
	const char *separator = "", *qualifier = "";

	strbuf_char(speller->out, '(');
	for (int end = dwarf_child(function, &child); !end; end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
			continue;
		if (dwarf_hasattr_integrate(&child, DW_AT_artificial)) {
			/* `this` points to a constant in a const method. */
			if (follow(&child, DW_AT_type, &type) &&
			    dwarf_peel_type(&type, &type) == 0 &&
			    follow(&type, DW_AT_type, &type) &&
			    dwarf_tag(&type) == DW_TAG_const_type)
				qualifier = " const";
			continue;
		}
		strbuf_add(speller->out, separator);
		separator = ", ";
		if (tag == DW_TAG_formal_parameter)
			spell_type(speller, &child, true);
		else
			strbuf_add(speller->out, "...");
	}
	strbuf_format(speller->out, ")%s", qualifier);
}

static const char *base_type_name(const char *name)
{
	static const char *const gcc_spellings[][2] = {
		{"long int", "long"},           {"long unsigned int", "unsigned long"},
		{"long long int", "long long"}, {"long long unsigned int", "unsigned long long"},
		{"short int", "short"},         {"short unsigned int", "unsigned short"},
	};

	for (size_t i = 0; i < COUNT_OF(gcc_spellings); i++)
		if (!strcmp(name, gcc_spellings[i][0]))
			return gcc_spellings[i][1];
	return name;
}

/* What a type that is made from another adds to that one's name; NULL for other types. */
static const char *type_suffix(int tag)
{
	switch (tag) {
	case DW_TAG_typedef:
	case DW_TAG_restrict_type:
		return "";
	case DW_TAG_const_type:
		return " const";
	case DW_TAG_volatile_type:
		return " volatile";
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_array_type:
		return " []";
	default:
		return NULL;
	}
}

static void spell_type(struct speller *speller, Dwarf_Die *owner, bool is_parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type, target;

	if (speller->steps++ >= NAME_STEP_LIMIT ||
	    !dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), &type)) {
		strbuf_add(speller->out, "void");
		return;
	}
	follow(&type, DW_AT_signature, &type);

	int tag = dwarf_tag(&type);
	const char *suffix = type_suffix(tag);
	bool is_qualifier =
		suffix && (!*suffix || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type);
	bool has_target = follow(&type, DW_AT_type, &target);

	if (tag == DW_TAG_base_type) {
		strbuf_add(speller->out, base_type_name(dwarf_diename(&type) ?: "?"));
	} else if (tag == DW_TAG_pointer_type && has_target &&
		   dwarf_tag(&target) == DW_TAG_subroutine_type) {
		spell_type(speller, &target, false);
		strbuf_add(speller->out, " (*)");
		spell_parameters(speller, &target);
	} else if (!suffix || (tag == DW_TAG_typedef && has_target && !dwarf_diename(&target) &&
			       !type_suffix(dwarf_tag(&target)))) {
		spell_scoped(speller, &type);
	} else {
		/* A parameter's own const is no part of the function's type. */
		spell_type(speller, &type, is_parameter && is_qualifier);
		if (!is_parameter || !is_qualifier)
			strbuf_add(speller->out, suffix);
	}
}

static void spell_function(struct speller *speller, Dwarf_Die *function)
{
	const char *symbol = die_symbol(function);
	Dwarf_Die origin = follow_all(function, false);

	if (is_cxx(speller->language) && symbol) {
		spell_symbol(speller->out, symbol, false);
		return;
	}
	spell_scoped(speller, function);
	/* A visible function that has no mangled name is extern "C", or main. */
	if (is_cxx(speller->language) && !dwarf_hasattr_integrate(function, DW_AT_external))
		spell_parameters(speller, &origin);
}

void die_spell_function(struct strbuf *out, Dwarf_Die *function, int language)
{
	struct speller speller = {out, language};

	if (is_cxx(language) || is_fortran(language))
		spell_function(&speller, function);
	else
		spell_symbol(out, dwarf_diename(function) ?: "?", false);
}
