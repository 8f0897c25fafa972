#include "util/text.h"

#include "util/error.h"

void hy_text_open(const char *call, hy_text_t *text)
{
    text->stream = open_memstream(&text->string, &text->length);
    hy_check_system(call, "allocate a string", text->stream ? 0 : -1);
}

char *hy_text_close(const char *call, hy_text_t *text)
{
    hy_check_system(call, "allocate a string", fclose(text->stream));
    return text->string;
}
