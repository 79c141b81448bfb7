#include "core/spec/rocmlir_options.h"

#include "core/spec/rocmlir.h"

#include <string.h>
#include <strings.h>

static const struct key_option gemm_options[] = {
    {"t", KEY_TYPE, NULL},         {"out_datatype", KEY_OUT_TYPE, NULL},
    {"transA", KEY_BOOLEAN, NULL}, {"transB", KEY_BOOLEAN, NULL},
    {"g", KEY_SIZE, NULL},         {"m", KEY_SIZE, NULL},
    {"n", KEY_SIZE, NULL},         {"k", KEY_SIZE, NULL},
};

static const struct key_option conv_options[] = {
    {"", KEY_TYPE, NULL},       {"F", KEY_DIRECTION, NULL},
    {"f", KEY_LAYOUT, NULL},    {"I", KEY_LAYOUT, NULL},
    {"O", KEY_LAYOUT, NULL},    {"n", KEY_SIZE, NULL},
    {"c", KEY_SIZE, NULL},      {"H", KEY_SIZE, NULL},
    {"W", KEY_SIZE, NULL},      {"k", KEY_SIZE, NULL},
    {"y", KEY_SIZE, NULL},      {"x", KEY_SIZE, NULL},
    {"p", KEY_SIZE, NULL},      {"q", KEY_SIZE, NULL},
    {"u", KEY_SIZE, NULL},      {"v", KEY_SIZE, NULL},
    {"l", KEY_SIZE, NULL},      {"j", KEY_SIZE, NULL},
    {"m", KEY_IGNORED, "conv"}, {"g", KEY_SIZE, NULL},
    {"t", KEY_IGNORED, "1"},
};

static const struct key_option attention_options[] = {
    {"t", KEY_TYPE, NULL},
    {"transQ", KEY_BOOLEAN, NULL},
    {"transK", KEY_BOOLEAN, NULL},
    {"transV", KEY_BOOLEAN, NULL},
    {"transO", KEY_BOOLEAN, NULL},
    {"causal", KEY_SWITCH, NULL},
    {"return_lse", KEY_SWITCH, NULL},
    {"split_kv", KEY_EXTRA, NULL},
    {"g", KEY_SIZE, NULL},
    {"seq_len_q", KEY_SIZE, NULL},
    {"seq_len_k", KEY_SIZE, NULL},
    {"num_heads_q", KEY_EXTRA, NULL},
    {"num_heads_kv", KEY_EXTRA, NULL},
    {"head_dim_qk", KEY_SIZE, NULL},
    {"head_dim_v", KEY_SIZE, NULL},
    {"with-attn-scale", KEY_BOOLEAN, NULL},
    {"with-attn-bias", KEY_SWITCH, NULL},
};

const struct key_operation key_gemm = {
    "gemm", gemm_options, COUNT(gemm_options),
    (const char *const[]){"f32", "f16", "i8", NULL}};

const struct key_operation key_conv = {
    "conv", conv_options, COUNT(conv_options),
    (const char *const[]){"conv", "convfp16", "convbfp16", "convfp8",
                          "convint8", NULL}};

const struct key_operation key_attention = {
    "attention", attention_options, COUNT(attention_options),
    (const char *const[]){"f32", "f16", "bf16", NULL}};

/* The others are "conv" and the type. */
static const struct {
    const char *word, *type;
} conv_words[] = {
    {"conv", "f32"},
    {"convfp16", "f16"},
    {"convbfp16", "bf16"},
    {"convint8", "i8"},
};

const char *key_identifier(struct arena *arena, const char *option)
{
    char *name = arena_strdup(arena, *option ? option : "t");

    for (char *c = name; *c; c++)
        if (*c == '-')
            *c = '_';
    return name;
}

const char *key_conv_type(const char *word)
{
    for (size_t i = 0; i < COUNT(conv_words); i++)
        if (!strcmp(word, conv_words[i].word))
            return conv_words[i].type;
    return word + strlen("conv");
}

static const char *key_conv_word(struct arena *arena, const char *type)
{
    for (size_t i = 0; i < COUNT(conv_words); i++)
        if (!strcmp(type, conv_words[i].type))
            return conv_words[i].word;
    return arena_printf(arena, "conv%s", type);
}

const char *key_out_type(const char *type)
{
    if (!strcmp(type, "i8"))
        return "i32";
    return strstr(type, "fp8") || strstr(type, "bf8") ? "f32" : type;
}

/* Problems from a table may say M for m. Only in a convolution does the case
 * tell options apart. */
static const struct value *option_value(const struct key_operation *op,
                                        const struct key_option *option,
                                        const struct bindings *problem)
{
    struct arena scratch = {0};
    const char *name = key_identifier(&scratch, option->name);
    const struct value *value = bindings_get(problem, name);

    for (size_t i = 0; !value && op != &key_conv && i < problem->count; i++)
        if (!strcasecmp(problem->names[i], name))
            value = &problem->values[i];
    arena_free(&scratch);
    return value;
}

bool key_is_needed(enum key_kind kind)
{
    return kind != KEY_EXTRA && kind != KEY_SWITCH && kind != KEY_IGNORED;
}

static const struct key_operation *operation_of(const struct bindings *problem)
{
    const struct key_operation *all[] = {&key_attention, &key_conv, &key_gemm};

    for (size_t i = 0; i < COUNT(all); i++) {
        bool whole = true;

        for (size_t j = 0; whole && j < all[i]->noptions; j++)
            whole = !key_is_needed(all[i]->options[j].kind) ||
                    option_value(all[i], &all[i]->options[j], problem);
        if (whole)
            return all[i];
    }
    return NULL;
}

const char *rocmlir_operation(const struct bindings *problem)
{
    const struct key_operation *op = operation_of(problem);

    return op ? op->name : NULL;
}

static void add_option(struct text *key, const struct key_option *option,
                       const struct value *value)
{
    bool boolean = option->kind == KEY_BOOLEAN || option->kind == KEY_SWITCH;
    struct text word = {.arena = key->arena};

    if (!value)
        text_add(&word, option->fixed);
    else if (boolean && value_is_number(*value))
        text_add(&word, value_to_double(*value) != 0 ? "true" : "false");
    else
        value_print(&word, *value);

    if (key->size)
        text_char(key, ' ');
    if (*option->name)
        text_printf(key, "-%s %s", option->name, text_string(&word));
    else
        text_add(key, key_conv_word(key->arena, text_string(&word)));
}

const char *rocmlir_key(struct arena *arena, const struct bindings *problem)
{
    const struct key_operation *op = operation_of(problem);
    const struct value *written = bindings_get(problem, "key");
    struct text key = {.arena = arena};

    if (!op)
        return NULL;
    if (written && written->kind == VALUE_STRING)
        return written->string;
    for (size_t i = 0; i < op->noptions; i++) {
        const struct key_option *option = &op->options[i];
        const struct value *value =
            option->fixed ? NULL : option_value(op, option, problem);

        if (value || option->fixed)
            add_option(&key, option, value);
    }
    return text_string(&key);
}
