/* SPDX-License-Identifier: BSD-3-Clause */
#include "post/support/message.h"

int main(void)
{
	return message_usage("this build has no commands");
}
