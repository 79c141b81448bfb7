/* The element types of kernel arguments. */
#pragma once

#include "core/value.h"

enum type {
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F32,
    TYPE_F64,
    TYPE_COUNT,
};

bool type_parse(const char *name, enum type *type);
const char *type_name(enum type type);
size_t type_size(enum type type);
bool type_is_float(enum type type);

/* Element `index` of an array. Storing rounds to nearest. */
double type_load(enum type type, const void *array, size_t index);
void type_store(enum type type, void *array, size_t index, double number);
/* Stores one element, integers exactly. False if `value` does not fit. */
bool type_store_value(enum type type, void *element, struct value value);
