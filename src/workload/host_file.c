/* The files that a workload reads its instance from. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "workload/host.h"

#define MOST_LINE_BYTES GIB

enum {
    /* Small enough to stay in the second-level cache between zlib's writing and our scanning. */
    READ_BYTES = 256 * 1024,
    /* zlib skips its own buffer for reads of twice its size or more. */
    ZLIB_BUFFER_BYTES = READ_BYTES / 4
};

struct spw_file {
    spw_host *host;
    char *path;
    gzFile stream;
    char *buffer; /* unread bytes from `begin` to `end`, and then a zero byte */
    size_t begin, end, room;
    uint64_t line;
    bool after_return; /* the last line ended in CR, so a LF that comes next belongs to it */
};

spw_file *spw_open(spw_host *host, const char *path)
{
    if (path == NULL)
        host_misuse(host, __func__, "the path is NULL");
    gzFile stream = gzopen(path, "rbe");
    if (stream == NULL)
        spw_refuse(host, "cannot read %s: %s", path, strerror(errno));
    gzbuffer(stream, ZLIB_BUFFER_BYTES);
    spw_file *file = alloc_zeroed(1, sizeof *file);
    *file = (spw_file){.host = host, .path = alloc_format("%s", path), .stream = stream};
    LIST_ADD(host->files, file);
    file->room = READ_BYTES;
    file->buffer = spw_resize(host, NULL, file->room + 1, 1);
    file->buffer[0] = 0;
    return file;
}

void spw_close(spw_file *file)
{
    spw_host *host = file->host;
    for (size_t i = 0; i < host->files.count; i++) {
        if (host->files.at[i] == file)
            host->files.at[i] = host->files.at[--host->files.count];
    }
    gzclose(file->stream);
    spw_free(host, file->buffer);
    free(file->path);
    free(file);
}

void spw_refuse_at(const spw_file *file, const char *format, ...)
{
    char message[sizeof file->host->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (file->line == 0)
        spw_refuse(file->host, "%s: %s", file->path, message);
    spw_refuse(file->host, "%s:%" PRIu64 ": %s", file->path, file->line, message);
}

uint64_t spw_line_number(const spw_file *file)
{
    return file->line;
}

static size_t read_stream(spw_file *file, void *bytes, size_t size)
{
    size_t got = gzfread(bytes, 1, size, file->stream);
    int cause = errno;
    int status = Z_OK;
    gzerror(file->stream, &status);
    if (status == Z_ERRNO)
        spw_refuse(file->host, "cannot read %s: %s", file->path, strerror(cause));
    if (status != Z_OK)
        spw_refuse(file->host, "%s: the gzip stream is %s; copy the file again", file->path,
                   status == Z_BUF_ERROR ? "cut short" : "damaged");
    file->host->read_at = clock_now();
    return got;
}

/* Adds to the unread bytes, and moves them to the front. False at the end of the file. */
static bool refill(spw_file *file)
{
    size_t unread = file->end - file->begin;
    if (file->begin > 0)
        memmove(file->buffer, file->buffer + file->begin, unread);
    if (unread + READ_BYTES > file->room) {
        char *buffer = file->buffer;
        file->buffer = NULL; /* a refusal releases it */
        file->room *= 2;
        file->buffer = spw_resize(file->host, buffer, file->room + 1, 1);
    }
    size_t got = read_stream(file, file->buffer + unread, READ_BYTES);
    file->begin = 0;
    file->end = unread + got;
    file->buffer[file->end] = 0;
    return got > 0;
}

static void finish_line_ending(spw_file *file)
{
    if (file->after_return && (file->begin < file->end || refill(file)))
        file->begin += file->buffer[file->begin] == '\n';
    file->after_return = false;
}

/* The length of the next line, once all of it is in the buffer. */
static size_t measure_line(spw_file *file)
{
    size_t length = 0;
    do {
        length += strcspn(file->buffer + file->begin + length, "\r\n");
    } while (file->begin + length == file->end && length <= MOST_LINE_BYTES && refill(file));
    return length;
}

char *spw_read_line(spw_file *file)
{
    finish_line_ending(file);
    size_t length = measure_line(file);
    if (file->begin == file->end)
        return NULL;
    file->line++;
    if (length > MOST_LINE_BYTES)
        spw_refuse_at(file, "the line is longer than %s", units_bytes(MOST_LINE_BYTES).text);
    char *line = file->buffer + file->begin;
    file->begin += length;
    if (file->begin < file->end) {
        if (line[length] == 0)
            spw_refuse_at(file, "found a NUL byte, so this is a binary file or UTF-16; save it as "
                                "UTF-8 text");
        file->after_return = line[length] == '\r';
        line[length] = 0;
        file->begin++;
    }
    if (file->line == 1)
        line += text_byte_order_mark_length(line);
    return line;
}

size_t spw_read_bytes(spw_file *file, void *bytes, size_t size)
{
    finish_line_ending(file);
    size_t buffered = LESSER(size, file->end - file->begin);
    if (buffered > 0)
        memcpy(bytes, file->buffer + file->begin, buffered);
    file->begin += buffered;
    if (buffered == size)
        return size;
    return buffered + read_stream(file, (char *)bytes + buffered, size - buffered);
}

const char *spw_peek_bytes(spw_file *file, size_t *size)
{
    finish_line_ending(file);
    while (file->end - file->begin < *size && refill(file))
        continue;
    *size = LESSER(*size, file->end - file->begin);
    return file->buffer + file->begin;
}

void spw_skip_lines(spw_file *file, size_t size, uint64_t count)
{
    if (size > file->end - file->begin)
        host_misuse(file->host, __func__, "%zu bytes are more than spw_peek_bytes showed", size);
    file->begin += size;
    file->line += count;
}
