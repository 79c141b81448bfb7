#include "backends/gpu/elf.h"

#include <elf.h>
#include <string.h>

struct elf {
    struct bytes image;
    Elf64_Ehdr header;
};

/* Every read goes through here, so no offset in the file is trusted. */
static bool fetch(const struct elf *elf, uint64_t offset, void *to, size_t size)
{
    if (offset > elf->image.size || size > elf->image.size - offset)
        return false;
    memcpy(to, elf->image.data + offset, size);
    return true;
}

static bool elf_open(struct bytes image, struct elf *elf)
{
    elf->image = image;
    return fetch(elf, 0, &elf->header, sizeof elf->header) &&
           memcmp(elf->header.e_ident, ELFMAG, SELFMAG) == 0 &&
           elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

static bool section_at(const struct elf *elf, size_t index, Elf64_Shdr *section)
{
    return index < elf->header.e_shnum &&
           fetch(elf, elf->header.e_shoff + index * sizeof *section, section,
                 sizeof *section);
}

static bool entry_at(const struct elf *elf, const Elf64_Shdr *table,
                     size_t index, void *entry, size_t size)
{
    return index < table->sh_size / size &&
           fetch(elf, table->sh_offset + index * size, entry, size);
}

static bool find_symbol_table(const struct elf *elf, Elf64_Shdr *table)
{
    for (size_t i = 0; section_at(elf, i, table); i++)
        if (table->sh_type == SHT_SYMTAB)
            return true;
    return false;
}

/* NULL unless the symbol is a function or a variable that is defined here. */
static const char *name_of(const struct elf *elf, const Elf64_Shdr *table,
                           const Elf64_Sym *symbol)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    Elf64_Shdr strings;
    uint64_t offset;

    if ((type != STT_FUNC && type != STT_OBJECT) ||
        symbol->st_shndx == SHN_UNDEF ||
        !section_at(elf, table->sh_link, &strings))
        return NULL;
    offset = strings.sh_offset + symbol->st_name;
    if (offset >= elf->image.size ||
        !memchr(elf->image.data + offset, '\0', elf->image.size - offset))
        return NULL;
    return elf->image.data + offset;
}

struct strings elf_symbols(struct arena *arena, struct bytes image)
{
    struct strings names = {0};
    struct elf elf;
    Elf64_Shdr table;
    Elf64_Sym symbol;

    if (!elf_open(image, &elf) || !find_symbol_table(&elf, &table))
        return names;
    for (size_t i = 0; entry_at(&elf, &table, i, &symbol, sizeof symbol); i++) {
        const char *name = name_of(&elf, &table, &symbol);

        if (name)
            strings_add(arena, &names, name);
    }
    return names;
}

/* Finds a symbol by its name or, if that is NULL, by its address. */
static const char *find_symbol(const struct elf *elf, const char *wanted,
                               uint64_t address, Elf64_Sym *symbol)
{
    Elf64_Shdr table;

    if (!find_symbol_table(elf, &table))
        return NULL;
    for (size_t i = 0; entry_at(elf, &table, i, symbol, sizeof *symbol); i++) {
        const char *name = name_of(elf, &table, symbol);

        if (name &&
            (wanted ? strcmp(name, wanted) == 0 : symbol->st_value == address))
            return name;
    }
    return NULL;
}

static const char *target_of(const struct elf *elf, const Elf64_Shdr *section,
                             const Elf64_Rela *relocation)
{
    size_t index = ELF64_R_SYM(relocation->r_info);
    Elf64_Shdr table;
    Elf64_Sym symbol;

    if (index == 0)
        return find_symbol(elf, NULL, (uint64_t)relocation->r_addend, &symbol);
    if (!section_at(elf, section->sh_link, &table) ||
        !entry_at(elf, &table, index, &symbol, sizeof symbol))
        return NULL;
    return name_of(elf, &table, &symbol);
}

const char *elf_pointee(struct bytes image, const char *pointer)
{
    struct elf elf;
    Elf64_Shdr section;
    Elf64_Sym symbol;

    if (!elf_open(image, &elf) || !find_symbol(&elf, pointer, 0, &symbol))
        return NULL;
    for (size_t i = 0; section_at(&elf, i, &section); i++) {
        size_t size =
            section.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
        Elf64_Rela relocation = {0};

        /* A cubin has a table for each section; a code object, one for all. */
        if ((section.sh_type != SHT_REL && section.sh_type != SHT_RELA) ||
            (section.sh_info != 0 && section.sh_info != symbol.st_shndx))
            continue;
        for (size_t j = 0; entry_at(&elf, &section, j, &relocation, size); j++)
            if (relocation.r_offset == symbol.st_value)
                return target_of(&elf, &section, &relocation);
    }
    return NULL;
}
