/* The PMIx server that the PEs connect to. */
#ifndef HY_TOOLS_OSHRUN_SERVER_H
#define HY_TOOLS_OSHRUN_SERVER_H

#include <hwloc.h>
#include <stdbool.h>

typedef enum { CLIENT_ABSENT, CLIENT_CONNECTED, CLIENT_FINALIZED, CLIENT_ABORTED } client_state_t;

/* Returns a descriptor that becomes readable when a client's state changes. */
int server_start(hwloc_topology_t topology, const char *folder, int npes);
void server_clear_events(void);

/* Call this only after a job that ran to its end: it can hang if a PE was killed in connecting. */
void server_stop(void);

/* Returns the job's PMIx namespace. */
const char *server_job_name(void);

/* Registers `pe`, and returns its environment. */
char **server_register_pe(int pe);
void server_free_environment(char **environment);

client_state_t server_client_state(int pe);
bool server_has_had_clients(void);

/* Whether a PE has asked to end the job, and with what status. */
bool server_abort_requested(int *status);

#endif
