/*
 * libdw.h: elfutils' libdw, which only naming needs. Call lazy_load(&libdw) before any of it. A
 * function that is missing from this list fails to link.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/lazy.h"

extern struct lazy_library libdw;

#define dwarf_attr LAZY(libdw, dwarf_attr)
#define dwarf_attr_integrate LAZY(libdw, dwarf_attr_integrate)
#define dwarf_begin_elf LAZY(libdw, dwarf_begin_elf)
#define dwarf_cfi_addrframe LAZY(libdw, dwarf_cfi_addrframe)
#define dwarf_cfi_end LAZY(libdw, dwarf_cfi_end)
#define dwarf_child LAZY(libdw, dwarf_child)
#define dwarf_cu_die LAZY(libdw, dwarf_cu_die)
#define dwarf_cu_info LAZY(libdw, dwarf_cu_info)
#define dwarf_diecu LAZY(libdw, dwarf_diecu)
#define dwarf_diename LAZY(libdw, dwarf_diename)
#define dwarf_dieoffset LAZY(libdw, dwarf_dieoffset)
#define dwarf_end LAZY(libdw, dwarf_end)
#define dwarf_filesrc LAZY(libdw, dwarf_filesrc)
#define dwarf_formref_die LAZY(libdw, dwarf_formref_die)
#define dwarf_formstring LAZY(libdw, dwarf_formstring)
#define dwarf_formudata LAZY(libdw, dwarf_formudata)
#define dwarf_get_units LAZY(libdw, dwarf_get_units)
#define dwarf_getarangeinfo LAZY(libdw, dwarf_getarangeinfo)
#define dwarf_getaranges LAZY(libdw, dwarf_getaranges)
#define dwarf_getcfi_elf LAZY(libdw, dwarf_getcfi_elf)
#define dwarf_getsrc_die LAZY(libdw, dwarf_getsrc_die)
#define dwarf_getsrcfiles LAZY(libdw, dwarf_getsrcfiles)
#define dwarf_getsrclines LAZY(libdw, dwarf_getsrclines)
#define dwarf_hasattr LAZY(libdw, dwarf_hasattr)
#define dwarf_hasattr_integrate LAZY(libdw, dwarf_hasattr_integrate)
#define dwarf_haspc LAZY(libdw, dwarf_haspc)
#define dwarf_lineaddr LAZY(libdw, dwarf_lineaddr)
#define dwarf_lineendsequence LAZY(libdw, dwarf_lineendsequence)
#define dwarf_lineno LAZY(libdw, dwarf_lineno)
#define dwarf_linesrc LAZY(libdw, dwarf_linesrc)
#define dwarf_offdie LAZY(libdw, dwarf_offdie)
#define dwarf_onearange LAZY(libdw, dwarf_onearange)
#define dwarf_onesrcline LAZY(libdw, dwarf_onesrcline)
#define dwarf_peel_type LAZY(libdw, dwarf_peel_type)
#define dwarf_ranges LAZY(libdw, dwarf_ranges)
#define dwarf_setalt LAZY(libdw, dwarf_setalt)
#define dwarf_siblingof LAZY(libdw, dwarf_siblingof)
#define dwarf_srclang LAZY(libdw, dwarf_srclang)
#define dwarf_tag LAZY(libdw, dwarf_tag)
