/* The protocol's messages over MPI, among two or more ranks. A note is a message alone; a parcel is
 * a message followed by items. Only opening and closing wait for another rank. */
#ifndef CLUSTER_MAIL_H
#define CLUSTER_MAIL_H

#include "cluster/cluster.h"

typedef struct mail mail;

uint64_t mail_parcel_items(size_t item_size); /* the most that fit */

/* Both are collective. Closing discards whatever is still on its way. */
mail *mail_open(cluster *ranks, size_t item_size);
void mail_close(mail *self);

/* Lets MPI work, and frees the buffers of what has been sent. True while parcels are moving. */
bool mail_advance(mail *self);

void mail_send_note(mail *self, int to, const protocol_message *message);

/* Where to put the items of the next parcel; NULL while all buffers are in use. */
void *mail_parcel_space(mail *self);
void mail_send_parcel(mail *self, int to, const protocol_message *message);

/* False if nothing has arrived. The `items` of a parcel last until the next call. */
bool mail_receive(mail *self, protocol_message *message, const void **items);

#endif
