#include "core/device.h"

struct key device_kind_key(const struct device_info *device)
{
    struct arena arena = {0};
    struct hasher hasher = hasher_start(&arena, "device 1");

    hash_text(&hasher, "name", device->name);
    hash_text(&hasher, "target", device->target ? device->target : "");
    hash_text(&hasher, "driver", device->driver ? device->driver : "");
    hash_int(&hasher, "cores", device->cores);
    hash_int(&hasher, "max_threads", device->max_threads);
    hash_int(&hasher, "max_shared", device->max_shared);

    struct key key = hasher_key(&hasher);
    arena_free(&arena);
    return key;
}

void device_to_json(struct json_writer *json, const char *name,
                    const struct device_info *device)
{
    json_object(json, name);
    json_string(json, "uri", device->uri);
    json_string(json, "name", device->name);
    json_string(json, "target", device->target);
    json_string(json, "driver", device->driver);
    json_int(json, "cores", device->cores);
    json_int(json, "max_threads", device->max_threads);
    json_int(json, "max_shared", device->max_shared);
    json_string(json, "identity", device->identity);
    json_bool(json, "is_cpu", device->is_cpu);
    json_bool(json, "is_remote", device->is_remote);
    json_string(json, "host_target", device->host_target);
    json_end_object(json);
}

bool device_from_json(const cJSON *node, struct device_info *device)
{
    *device = (struct device_info){
        .uri = json_get_string(node, "uri", ""),
        .name = json_get_string(node, "name", NULL),
        .target = json_get_string(node, "target", ""),
        .driver = json_get_string(node, "driver", ""),
        .cores = json_get_count(node, "cores"),
        .max_threads = json_get_count(node, "max_threads"),
        .max_shared = json_get_count(node, "max_shared"),
        .identity = json_get_string(node, "identity", ""),
        .is_cpu = json_get_bool(node, "is_cpu"),
        .is_remote = json_get_bool(node, "is_remote"),
        .host_target = json_get_string(node, "host_target", ""),
    };
    return device->name != NULL;
}
