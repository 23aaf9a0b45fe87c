#include "memory/pages.h"

void pages_stock(page_pool *self, uint64_t pages)
{
    uint64_t out = self->used + self->cooling.count;
    while (out + self->idle.count < LESSER(pages, self->limit)) {
        void *page = self->on_device ? device_allocate(self->device, self->page_bytes)
                                     : device_allocate_host(self->device, self->page_bytes);
        if (page == NULL)
            self->limit = out + self->idle.count;
        else
            LIST_ADD(self->idle, page);
    }
}

void *pages_take(page_pool *self)
{
    uint64_t out = self->used + self->cooling.count;
    pages_stock(self, out + 1);
    if (out >= self->limit)
        return NULL;
    self->used++;
    return self->idle.at[--self->idle.count];
}

void pages_give_back(page_pool *self, void *page)
{
    LIST_ADD(self->idle, page);
    self->used--;
}

void pages_give_back_later(page_pool *self, void *page)
{
    LIST_ADD(self->cooling, page);
    self->used--;
}

void pages_copies_finished(page_pool *self)
{
    while (self->cooling.count > 0) {
        void *page = self->cooling.at[--self->cooling.count];
        LIST_ADD(self->idle, page);
    }
}

void pages_trim(page_pool *self)
{
    while (self->idle.count > 0 && self->used + self->idle.count > self->limit) {
        void *page = self->idle.at[--self->idle.count];
        if (self->on_device)
            device_release(self->device, page, self->page_bytes);
        else
            device_release_host(self->device, page, self->page_bytes);
    }
}

void pages_close(page_pool *self)
{
    pages_copies_finished(self);
    self->limit = 0;
    pages_trim(self);
    free(self->idle.at);
    free(self->cooling.at);
}
