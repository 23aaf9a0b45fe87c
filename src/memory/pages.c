#include "memory/pages.h"

void *pages_take(page_pool *self)
{
    if (self->used + self->cooling.count >= self->limit)
        return NULL;
    void *page = NULL;
    if (self->idle.count > 0)
        page = self->idle.at[--self->idle.count];
    else if (self->on_device)
        page = device_allocate(self->device, self->page_bytes);
    else
        page = device_allocate_host(self->device, self->page_bytes);

    if (page == NULL)
        self->limit = self->used + self->cooling.count;
    else
        self->used++;
    return page;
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
