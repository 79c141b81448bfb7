#include "backends/command/script.h"

#include "core/base/file.h"

#include <string.h>

bool script_uses(const struct script *script, enum mark mark)
{
    return marks_in(&script->argv, mark) || marks_in(&script->verify, mark) ||
           marks_in(&script->env, mark);
}

static bool write_once(const char *path, const char *content, struct error *err)
{
    return file_exists(path) || file_write(path, bytes_of(content), err);
}

bool script_write_files(struct arena *arena, const struct script *script,
                        const char *folder, const char *texts[MARK_COUNT],
                        struct error *err)
{
    if (script_uses(script, MARK_CONFIG)) {
        texts[MARK_CONFIG] = path_join(arena, folder, "config.json");
        if (!write_once(texts[MARK_CONFIG],
                        arena_printf(arena, "%s\n", script->config), err))
            return false;
    }
    if (!script->source)
        return true;
    texts[MARK_SOURCE] =
        arena_printf(arena, "%s/source/%s", folder, script->source_name);
    return write_once(texts[MARK_SOURCE], script->source, err);
}

static const char *portable(struct arena *arena, const struct script *script,
                            const char *word)
{
    if (!strchr(word, '/'))
        return word;
    for (size_t i = 0; i < script->files.count; i++) {
        const char *path = script->files.items[i].path;

        if (*path == '/' && !script->files.items[i].on_path)
            word = string_replace(arena, word, path, strrchr(path, '/'));
    }
    if (strcmp(script->folder, "/") == 0)
        return word;
    return string_replace(arena, word, script->folder, "\x02here\x03");
}

static void hash_words(struct arena *arena, const struct script *script,
                       const char *tag, const struct strings *words,
                       struct hasher *hasher)
{
    for (size_t i = 0; i < words->count; i++)
        hash_text(hasher, tag, portable(arena, script, words->items[i]));
}

void script_hash(struct arena *arena, const struct script *script,
                 struct hasher *hasher)
{
    hash_words(arena, script, "argument", &script->argv, hasher);
    hash_words(arena, script, "verify", &script->verify, hasher);
    hash_words(arena, script, "env", &script->env, hasher);
    for (size_t i = 0; i < script->files.count; i++) {
        hash_text(hasher, "file", path_name(script->files.items[i].path));
        hash_key(hasher, "content", script->files.items[i].key);
    }
    if (script->config)
        hash_text(hasher, "config", script->config);
    if (script->source) {
        hash_text(hasher, "source name", script->source_name);
        hash_key(hasher, "source",
                 key_of(script->source, strlen(script->source)));
    }
}

void script_to_json(struct text *out, const struct script *script)
{
    struct json_writer json = {.out = out};

    json_object(&json, NULL);
    json_string(&json, "folder", script->folder);
    json_strings(&json, "argv", &script->argv);
    json_strings(&json, "verify", &script->verify);
    json_strings(&json, "env", &script->env);
    json_object(&json, "files");
    for (size_t i = 0; i < script->files.count; i++)
        if (!script->files.items[i].on_path)
            json_key(&json, script->files.items[i].path,
                     script->files.items[i].key);
    json_end_object(&json);
    json_string(&json, "config", script->config);
    json_string(&json, "problem", script->problem);
    json_string(&json, "source_name", script->source_name);
    json_string(&json, "source", script->source);
    metric_to_json(&json, "metric", &script->metric);
    json_bool(&json, "persistent", script->persistent);
    json_number(&json, "start_timeout_s", script->start_timeout_s);
    json_end_object(&json);
}

bool script_from_json(struct arena *arena, const char *text,
                      struct script *script, struct error *err)
{
    const cJSON *root = json_parse(arena, bytes_of(text)), *node;
    const cJSON *files = json_get(root, "files");

    *script = (struct script){
        .folder = json_get_string(root, "folder", NULL),
        .argv = json_get_strings(arena, root, "argv"),
        .verify = json_get_strings(arena, root, "verify"),
        .env = json_get_strings(arena, root, "env"),
        .config = json_get_string(root, "config", NULL),
        .problem = json_get_string(root, "problem", NULL),
        .source_name = json_get_string(root, "source_name", NULL),
        .source = json_get_string(root, "source", NULL),
        .metric = metric_from_json(json_get(root, "metric")),
        .persistent = json_get_bool(root, "persistent"),
        .start_timeout_s = json_get_number(root, "start_timeout_s", 0),
    };
    if (!script->folder || script->argv.count == 0)
        return error_job(err, "the request names no command");
    cJSON_ArrayForEach (node, files) {
        struct keyed_file file = {.path = node->string};

        if (!cJSON_IsString(node) || !key_parse(node->valuestring, &file.key))
            return error_job(err, "the request's list of files is damaged");
        PUSH(arena, script->files.items, script->files.count) = file;
    }
    return true;
}
